#!/usr/bin/env bats
# The examples of the manual's groups of options. Those for elections and eviction are with those commands' tests.
load helpers
load election

setup() {
  common_setup
  for program in backup dump load sync-mirror deploy run-tests invoice migrate reindex upgrade mend; do
    tool "$program" "echo $program \"\$@\" >>calls"
  done
}

# calls MARK: runs that example, and prints what its commands were.
calls() {
  local script
  script=$(example man/zklock.1 "$1") || return
  : >calls
  # A chroot keeps the examples' own paths apart from other tests'.
  ZKLOCK_SERVERS=$ZK_DIRECT$ZKLOCK_ROOT sh -ec "${script/zk1,zk2,zk3/$ZK_DIRECT}" >output || return
  sort calls | paste -sd,
}

@test "manual: the examples of taking, waiting, sharing and holding run their commands" {
  same "$(calls 'zklock -n backup -- backup')" backup
  same "$(calls 'dump staging')" "dump staging,load production"
  same "$(calls '-E 0')" deploy,sync-mirror
  same "$(calls usb1)" "backup,run-tests usb1"
  same "$(calls '--leftovers wait')" backup
  same "$(calls report.json) $(<output)" "backup ran"
  same "$(calls '--compat kazoo')" migrate
  same "$(calls zk1,zk2,zk3)" backup
  same "$(calls 'zklock acquire')" deploy
  same "$(calls '--persist 1h')" reindex,upgrade
  same "$(calls '--owner repair')" mend
  same "$(calls '--owner run7')" deploy
}

@test "readme: the lines for lasting holds run" {
  sh -ec "$(example README.md --keep-on-failure)"
  same "$(xargs <calls)" "reindex upgrade"
}

@test "manual: the examples of skipping run only the first time" {
  at_half_past_noon
  same "$(calls '--once v42')" backup,invoice,migrate,sync-mirror
  same "$(calls '--once v42' 2>/dev/null)" ""
  same "$(ZK_DIRECT=$ZK_DIRECT$ZKLOCK_ROOT look schema .last_success.key)" v42
  calls 'forget -n schema' 2>/dev/null
  has "$(<output)" succeeded
  same "$(calls '--once v42')" migrate
}

@test "manual: the examples of looking show the settings and the holder" {
  hold holder -n backup
  same "$(sh -ec "$(example man/zklock.1 '.holders[].host')")" "$(uname -n)"
  has "$(sh -ec "$(example man/zklock.1 'zklock -v status')" 2>&1)" "(from ZKLOCK_SERVERS)"
}

@test "recipes: the command for an election is the one that is tested from the manual" {
  same "$(example docs/recipes.md 'leader -n scheduler')" "$(example man/zklock.1 'leader -n scheduler' || echo missing)"
}

@test "manual: the examples of choosing a leader, fencing it and asking who leads" {
  tool healthy true
  tool switch-off 'echo "$*" >fenced'
  tool serve true
  fails_to_demote db1 db
  echo "id = db2" >config
  start db2 env ZKLOCK_CONFIG=config sh -c "exec $(example man/zklock.1 --priority)"
  eventually queued db 1
  sh -ec "$(example man/zklock.1 '--to db2')"
  same "$(<fenced)" "-- $(uname -n)"
}
