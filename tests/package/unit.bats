#!/usr/bin/env bats
# The installed unit, under a real systemd.
load ../bats/helpers
load ../bats/guarantee

UNIT=zklock-leader@job.service

setup() {
  common_setup
  unprivileged
  start_relay
  mkdir -p zklock "units/$UNIT.d"
  # Only what it takes to see the job's files.
  amend test "WorkingDirectory=/run/work" "ReadWritePaths=/run/work" "StandardError=append:/run/work/unit.err" \
    "Environment=PATH=/run/work/bin:/usr/bin:/bin"
  cgroup=$(findmnt -nft cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)/zklock-test-$SRANDOM
  mkdir "$cgroup"
  start machine "$BATS_TEST_DIRNAME/boot" "$cgroup"
  eventually booted
}

teardown() {
  common_teardown && eventually find "$cgroup" -depth -type d -delete 2>/dev/null
}

booted() { INIT=$(pgrep -P "$machine" -x systemd) && control show -p Version >/dev/null 2>&1; }
control() { nsenter --target "$INIT" --mount --pid --cgroup systemctl "$@" 3>&-; }
property() { control show --value -p "$1" "$UNIT"; }
property_is() { [[ $(property "$1") == "$2" ]]; }

# amend NAME LINES...: a drop-in for the service.
amend() { printf '%s\n' '[Service]' "${@:2}" >"units/$UNIT.d/$1.conf"; }

# configure ARGUMENTS...: those for the candidate, as its documentation says to give them.
configure() {
  printf 'LEADER_ARGS=%s\n' "$(printf "\\\\'%s\\\\' " "$@")" >zklock/job.env
  printf '%s\n' "ZKLOCK_SERVERS=$RELAY" "ZKLOCK_ROOT=$ZKLOCK_ROOT" >>zklock/job.env
}

start_unit() {
  control daemon-reload
  control start "$UNIT"
  FRONT=$(pgrep -P "$INIT" -x zklock)
}

# A candidate is ready before it has a ticket.
start_leader() {
  start_unit
  eventually property_is StatusText leader
}

launch() {
  rm -f "units/$UNIT.d/run.conf"
  if [[ $1 == leader ]]; then
    configure "${@:2}"
  else
    configure "$@"
    amend run Type=exec Restart=no ExecStart= 'ExecStart=/usr/bin/zklock $LEADER_ARGS'
  fi
  start_unit
}

dismiss() { control stop "$UNIT"; }
kill_both() { kill -KILL "$(keeper_of "$FRONT")" "$FRONT"; }

# stand OPTIONS...: a candidate whose hooks each add a line to the file "hooks".
stand() {
  : >hooks
  configure --on-elect 'echo elect >>hooks' --on-demote 'sleep 0.3; echo demote $ZKLOCK_REASON >>hooks' "$@"
}
hooks_are() { [[ $(paste -sd, hooks) == "$1" ]]; }

@test "the package has the program's version, and its changelog" {
  same "zklock $(dpkg-query -W -f '${Version}' zklock)" "$(zklock --version)"
  zcmp /usr/share/doc/zklock/changelog.gz "$PROJECT/CHANGELOG.md"
}

@test "unit: the connection goes silent" { with_each_command 3s cut_off; }
@test "unit: the front gets KILL" { with_each_command 10m kill_front; }
@test "unit: the keeper gets KILL" { with_each_command 10m kill_keeper; }
@test "unit: front and keeper get STOP" { with_each_command 3s stop_both; }
@test "unit: the holder is evicted" { with_each_command 10m evict; }

@test "unit: front and keeper get KILL, and systemd ends the rest" {
  contest_under kill_both leader --session-timeout 3s -- probe log holder deaf hidden brood
}

@test "unit: it starts as an ordinary user under hidepid, tells its role, and steps down in order at a stop" {
  stand -c 'id -u >seen; test -e /proc/1 || echo hidden >>seen; exec sleep 100'
  start_leader
  eventually lines seen 2
  (($(head -n 1 seen) > 0))
  control stop "$UNIT"
  same "$(paste -sd, hooks) $(property ActiveState)" "elect,demote signal inactive"
  no_tickets job
  not pgrep -P "$INIT"
}

@test "unit: after KILL of either process, on-demote runs before the next on-elect, and the candidate is back" {
  for fault in kill_front kill_keeper; do
    stand --session-timeout 10m
    start_leader
    start rival zklock leader -n job --on-elect 'echo rival >>hooks'
    eventually queued job 2
    "$fault"
    eventually hooks_are "elect,demote killed,rival"
    eventually queued job 2
    eventually property_is ActiveState active
    control stop "$UNIT"
    kill "$rival"
    ends "$rival" 0
  done
}

@test "unit: after an outage at boot the candidate leads, however many starts it has cost" {
  relay silence
  stand --connect-timeout 0.1
  control start "$UNIT"
  restarted() { (($(property NRestarts) > 6)); }
  eventually restarted
  relay heal
  eventually hooks_are elect
}

@test "unit: neither an outage at boot nor a long on-elect outlasts the time that systemd gives a start" {
  relay silence
  configure --on-elect 'probe log elect until=go; echo elect >>hooks'
  amend quick TimeoutStartSec=2 Restart=no
  start_unit
  same "$(property StatusText)" "connecting to ZooKeeper"
  relay heal
  eventually logged elect
  outlives elect 2.5
  touch go
  eventually property_is StatusText leader
}

@test "a command under Type=notify and WatchdogSec= reports for itself, after a long wait too" {
  hold first -n job
  cat >daemon.py <<'END'
import ctypes, os, time
systemd = ctypes.CDLL("libsystemd.so.0")
systemd.sd_notify(0, b"READY=1\nMAINPID=%d\nSTATUS=watched: %d" % (os.getpid(), systemd.sd_watchdog_enabled(0, None)))
systemd.sd_pid_notify_with_fds(0, 0, b"FDSTORE=1", (ctypes.c_int * 1)(os.memfd_create("kept")), 1)
while True:
    os.path.exists("hang") or systemd.sd_notify(0, b"WATCHDOG=1")
    time.sleep(0.1)
END
  configure -n job -- "$PYTHON" daemon.py
  amend run Restart=no WatchdogSec=3 FileDescriptorStoreMax=1 ExecStart= 'ExecStart=/usr/bin/zklock $LEADER_ARGS'
  control daemon-reload
  control start --no-block "$UNIT"
  eventually queued job 2
  outlives first 3.5
  same "$(property ActiveState)" activating
  finish first
  eventually property_is StatusText "watched: 1"
  eventually property_is NFileDescriptorStore 1
  for _ in {1..3}; do
    fed=$(property WatchdogTimestampMonotonic)
    eventually not property_is WatchdogTimestampMonotonic "$fed"
  done
  same "$(property ActiveState)" active
  touch hang
  eventually property_is Result watchdog
}

@test "unit: a command that exits with 78 or 64 is started again" {
  stand -c 'echo >>runs; sleep 0.2; test $(wc -l <runs) = 1 && exit 78; exit 64'
  start_unit
  eventually lines runs 3
}

@test "unit: the watchdog is fed through a term and an outage, and bites when the keeper hangs" {
  stand --session-timeout 10m
  amend quick WatchdogSec=3 TimeoutStopSec=1 TimeoutAbortSec=1 Restart=no
  start_leader
  relay silence
  for _ in {1..5}; do
    fed=$(property WatchdogTimestampMonotonic)
    eventually not property_is WatchdogTimestampMonotonic "$fed"
  done
  same "$(property ActiveState) $(property Result)" "active success"
  relay heal
  kill -STOP "$(keeper_of "$FRONT")"
  eventually property_is Result watchdog
  eventually hooks_are "elect,demote signal"
}

@test "unit: its comments say what arping needs" {
  stand -c "$PYTHON packet.py >>seen 2>&1; exec sleep 100"
  printf '%s\n' 'import socket' 'socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0)' 'print("opened")' >packet.py
  start_unit
  eventually grep -q 'not supported' seen
  control stop "$UNIT"
  mapfile -t advice < <(sed -nE 's/^#   (.*(CAP_|AF_).*)/\1/p' "/lib/systemd/system/zklock-leader@.service")
  amend address "${advice[@]}"
  start_unit
  eventually grep -q opened seen
}

from_recipe() { configure && sed -i 1d zklock/job.env && example "docs/$1.md" "$2" >>zklock/job.env; }

@test "unit: the recipe for PostgreSQL runs its hooks as that user, who keeps its shared memory" {
  need "PostgreSQL's user" id postgres
  tool pg-role '[ $1 = check ] || echo "$1 $(id -un)" >>hooks'
  cp tools/* bin
  : >hooks
  from_recipe failover "--on-elect 'pg-role"
  example docs/failover.md User=postgres >"units/$UNIT.d/database.conf"
  start_unit
  eventually hooks_are "promote postgres"
  same "$(property RemoveIPC)" no
  control stop "$UNIT"
  hooks_are "promote postgres,stop postgres"
}

@test "unit: the recipe's files run a daemon, and hooks that may move an address" {
  tool scheduler 'touch scheduling; exec sleep 100'
  tool healthy true
  tool vip 'echo "$1 $(awk "/^CapEff/ { print \$2 }" /proc/self/status)" >>hooks'
  cp tools/* bin
  : >hooks
  from_recipe recipes 'LEADER_ARGS=-- '
  start_unit
  eventually test -e scheduling
  control stop "$UNIT"
  from_recipe failover "--on-elect 'vip up'"
  example docs/failover.md AmbientCapabilities >"units/$UNIT.d/address.conf"
  start_unit
  eventually lines hooks 1
  control stop "$UNIT"
  same "$(paste -sd, hooks)" "up 0000000000003000,down 0000000000003000"
}

@test "an ordinary service's TERM, which goes to each of its processes, reaches the command once" {
  configure -n job -- "$PYTHON" /run/work/bin/count_signals.py stop
  amend run Type=exec Restart=no KillMode=control-group ExecStart= 'ExecStart=/usr/bin/zklock $LEADER_ARGS'
  start_unit
  eventually test -e ready
  eventually pgrep -P "$(eventually pgrep -P "$FRONT" -x zk-witness)"
  control stop --no-block "$UNIT"
  eventually grep -qs TERM signals
  kill -USR2 "$FRONT"
  eventually grep -q USR2 signals
  touch stop
  same "$(grep -c TERM signals)" 1
}

@test "boot unit: it keeps the slot until the host is healthy, whenever that gets its name, and succeeds when there is none" {
  UNIT=zklock-reboot.service
  mkdir "units/$UNIT.d"
  sed 's|^ExecStartPre=.*|ExecStartPre=/bin/test -e /run/work/healthy|' "$PROJECT/packaging/$UNIT" >"units/$UNIT"
  amend test RestartSec=0.1 "Environment=ZKLOCK_SERVERS=$RELAY ZKLOCK_ROOT=$ZKLOCK_ROOT"
  zklock acquire -n reboot --limit 2 --persist forever --owner named-late
  control daemon-reload
  control start --no-block "$UNIT"
  retried() { (($(property NRestarts) > 1)); }
  eventually retried
  queued reboot 1
  nsenter --target "$INIT" --uts hostname named-late
  touch healthy
  eventually property_is ActiveState active
  no_tickets reboot
  control restart "$UNIT"
}
