#!/usr/bin/env bats
# The plain lock: order, waiting, names, and what stays on the server.
load helpers

@test "fair: ten contenders run one at a time, in arrival order, with rising tokens, leaving no ticket" {
  for i in 0 1 2 3 4 5 6 7 8 9; do join "c$i" job; done
  finish c0 c1 c2 c3 c4 c5 c6 c7 c8 c9
  took_turns c0 c1 c2 c3 c4 c5 c6 c7 c8 c9
  same "$(cut -d' ' -f3 log | uniq | wc -l)" 10
  no_tickets job
}

@test "fair: a waiter watches only the two tickets ahead of it" {
  for i in 0 1 2 3 4 5; do join "c$i" job; done
  watchers() { zk watchers "$ZKLOCK_ROOT/locks/job" | xargs; }
  settled() { [[ $(watchers) == "3 3 3 3 2 1" ]]; }
  eventually settled
}

@test "a waiter that leaves does not admit the one behind it" {
  hold first -n job
  join quitter job
  join last job
  kill "$quitter"
  ends "$quitter" 143
  outlives first 0.3
  finish first last
  took_turns first last
}

@test "a busy lock is 75, and the message names the holder" {
  hold first -n job --id web1 --note 'nightly run'
  for option in --nonblock --try --nb -w0 '--wait=0.2' '--timeout=200ms'; do
    refuses 75 "held by web1 (on $(uname -n), pid $first, $(id -un), probe, \"nightly run\")" -n job "$option" -- touch ran
  done
  same "$(tickets job | wc -l)" 1
}

@test "-E sets the busy status and drops the message, but never hides an outage" {
  hold first -n job
  run -0 zklock -n job --nonblock -E 0 -- touch ran
  same "$output" ""
  run -9 zklock -n job -w 0.1 -E 9 -- touch ran
  run -75 zklock -qn job --nonblock -- touch ran
  same "$output" ""
  reserve_dead_port
  refuses 69 "Connection refused" -z "127.0.0.1:$DEAD" -n job --nonblock -E 0 --connect-timeout 0.3 -- touch ran
}

@test "-w runs the command if the lock comes free in time" {
  hold first -n job
  join second job -w 1h
  finish first second
}

@test "never stuck: -w ends a wait with 69 if ZooKeeper is unreachable by then" {
  hold first -n job
  start_relay
  join waiter job -z "$RELAY" -w 3 -E 0
  relay silence
  ends "$waiter" 69
  has "$(<waiter.err)" "cannot reach ZooKeeper"
}

@test "a waiter whose session expires queues again, and never runs beside a newcomer" {
  hold first -n job
  start_relay
  join waiter job -z "$RELAY" --session-timeout 3s
  relay silence
  eventually queued job 1
  finish first
  hold newcomer -n job
  relay heal
  eventually queued job 2
  outlives newcomer 0.3
  finish newcomer waiter
  took_turns first newcomer waiter
}

@test "a waiter whose ticket is deleted queues again" {
  hold first -n job
  join waiter job
  zk rm "$ZKLOCK_ROOT/locks/job/$(tickets job | tail -n 1)"
  eventually queued job 2
  finish first waiter
}

@test "a stray child does not block a lock, and a/b is unrelated to a" {
  zk put "$ZKLOCK_ROOT/locks/a/stray" ""
  hold first -n a/b
  zklock -n a --nonblock -- true
  same "$(zk ls "$ZKLOCK_ROOT/locks" | sort | xargs)" "a a%2Fb"
}

@test "any child that ends in ten digits is a contender" {
  zk put "$ZKLOCK_ROOT/locks/job/x-0000000000" somebody
  refuses 75 "held by somebody (not a zklock)" -n job --nonblock -- touch ran
}

@test "any bytes make a name, and names are compared byte for byte" {
  hold first -n Job
  for name in job 'Job ' . .. % $'a\nb' $'\xff\x01' 'größe' '😀' "\$(touch ran)" -x1 '[a,b]' "$(printf %0255d 0)"; do
    same "$(zklock --name="$name" --nonblock -- printenv ZKLOCK_NAME)" "$name"
  done
  [[ ! -e ran ]]
}

@test "a name that starts with a slash is a path, and a missing chroot is created" {
  hold first -z " ${ZK_DIRECT} , ${ZK_DIRECT}$ZKLOCK_ROOT/deep/er" -n /app/lock
  same "$(zk ls "$ZKLOCK_ROOT/deep/er/app/lock" | wc -l)" 1
  refuses 75 "held by" -n "$ZKLOCK_ROOT/deep/er/app/lock" --nonblock -- touch ran
}

@test "1,000 names used once leave nothing, and tokens still rise afterwards" {
  before=$(zklock -n name-1 -- printenv ZKLOCK_TOKEN)
  for ((call = 0; call < 20; call++)); do
    mapfile -t names < <(seq -f '--name=name-%g' $((call * 50 + 1)) $((call * 50 + 50)))
    zklock "${names[@]}" -- true
  done
  bare() { [[ $(zk tree "$ZKLOCK_ROOT") == "$ZKLOCK_ROOT/locks" ]]; }
  eventually bare
  (($(zklock -n name-1 -- printenv ZKLOCK_TOKEN) > before))
}

@test "a sequence number at its maximum, or negative, is refused" {
  for number in 2147483647 -2147483648 -1500000000 -1; do
    start_mock sequence "$number"
    refuses 78 "sequence numbers are used up" -z "$MOCK" -n job -- touch ran
  done
  start_mock sequence 2147483646
  zklock -z "$MOCK" -n job -- true
}

@test "a ticket tells who holds, but not the command's arguments" {
  start first zklock -n job --note hello -c 'TOKEN=hunter2 probe log first'
  eventually logged first
  data=$(zk get "$ZKLOCK_ROOT/locks/job/$(tickets job)")
  same "$(jq -c '[.version, .id, .pid, .program, .note]' <<<"$data")" "[1,\"$(uname -n)\",$first,\"sh\",\"hello\"]"
  [[ $data != *hunter2* ]]
}

@test "a short run costs three transactions" {
  own_sandbox
  zk put "$ZKLOCK_ROOT/locks/job" ""
  one=$(zklock -n job -- printenv ZKLOCK_TOKEN)
  same $(($(zklock -n job -- printenv ZKLOCK_TOKEN) - one)) 3
}

@test "docs: the fencing example refuses a stale holder's write" {
  sqlite3 ledger.db 'CREATE TABLE account (balance, token); INSERT INTO account VALUES (0, 0)'
  update=$(example docs/safety.md sqlite3)
  stale=$(zklock -n ledger -- printenv ZKLOCK_TOKEN)
  same "$(sh -c "$update")" 1
  same "$(ZKLOCK_TOKEN=$stale sh -c "${update/zklock -n ledger/sh}")" 0
  same "$(sqlite3 ledger.db 'SELECT balance FROM account')" 10
}

@test "readme: the four jobs, and the lines under Use, all run" {
  tool invoice "echo invoice"
  tool migrate "echo migrate"
  tool scheduler "echo scheduler"
  tool backup.sh "echo backup"
  tool step "echo step"
  cp tools/backup.sh tools/step .
  run -0 --separate-stderr sh -ec "$(example README.md './backup.sh')"
  [[ $(xargs <<<"$output") =~ ^backup\ invoice\ [0-9]+\ scheduler$ ]]
  run -0 --separate-stderr env REV=1 sh -ec "$(example README.md --nonblock)"
  has "$(xargs <<<"$output")" "backup migrate step LOCK"
  no_tickets deploy
}
