# Shared by all test files. Each test has a directory, a znode root and background processes of its own, so that
# files can run side by side against the one server that scripts/test starts.
# shellcheck disable=SC2034

bats_require_minimum_version 1.8.0

PROJECT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
SUPPORT=$PROJECT/tests/support
# Debian's own, which is the one that has kazoo.
PYTHON=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

setup() { common_setup; }
teardown() { common_teardown; }

common_setup() {
  cd "$BATS_TEST_TMPDIR" || return
  export ZK_DIRECT=$ZKLOCK_SERVERS ZKLOCK_ROOT=/test-$$-$SRANDOM ZKLOCK_SESSION_TIMEOUT=10s
  # A long wait would say so. The variable stays set for "need".
  export -n CI
  STARTED=()
  end_when_overdue $$ &>/dev/null 3>&- 4>&- &
  notice_hidden_failures
}

# Bats misses a command that fails early in a pipeline, or inside a $(...) that is an argument. So a check for empty
# output would pass when its command crashes. Such a failure is noted here, and fails the test in its teardown. That
# does not reach into a condition, as of "if" or "eventually": there, use prints_nothing and "not".
notice_hidden_failures() {
  set -o pipefail
  eval "set -- $(trap -p ERR)"
  trap "$3"'; ((BASHPID == $$)) || echo "failed unnoticed: $BASH_COMMAND ($BASH_SOURCE)" >>"$BATS_TEST_TMPDIR.hidden"' ERR
}

# A call that waits for ever must fail its test, not stall the run. Bats's own limit does not reach into $(...).
end_when_overdue() {
  timeout "${TEST_TIME_LIMIT:-10m}" tail --pid="$1" -f /dev/null || (($? != 124)) || end_foreground "$1"
}

# Spares what "start" has put in sessions of their own, which is the teardown's to end.
end_foreground() {
  local child
  for child in $(pgrep --parent "$1" --session 0); do
    ((child != BASHPID)) || continue
    end_foreground "$child"
    kill -KILL "$child" || true
  done
}

common_teardown() {
  local pid
  for pid in "${STARTED[@]}"; do
    # Unless it is still our child, the number may be another's by now.
    if [[ $(ps -o ppid= -p "$pid") -eq $BASHPID ]]; then
      kill -KILL -- "-$pid" "$pid" 2>/dev/null || true
      wait "$pid" 2>/dev/null || true
    fi
  done
  # Bats is about to remove the files by which the sandbox knows its servers.
  if [[ ${sandbox:-} ]] && kill "$sandbox"; then wait "$sandbox" || true; fi
  tail -n 20 ./*.err 2>/dev/null || true
  ! cat "$BATS_TEST_TMPDIR.hidden" 2>/dev/null
}

# start NAME COMMAND...: in the background and in a group of its own, with its pid in $NAME and its output in
# NAME.out and NAME.err.
start() {
  # The child's own redirection may come too late for a look at these, which would find an earlier run's lines.
  : >"$1.out" 2>"$1.err"
  setsid env --default-signal "${@:2}" >"$1.out" 2>"$1.err" 3>&- &
  printf -v "$1" %s $!
  STARTED+=($!)
}

# Looks less often once the wait is a long one, as looking costs more processor time than what is tested.
eventually() {
  local deadline=$((SECONDS + ${PATIENCE:-40})) looks=0
  until "$@"; do
    if ((SECONDS > deadline)); then
      echo "gave up waiting for: $*" >&2
      return 1
    fi
    if ((++looks < 8)); then sleep 0.03; else sleep 0.15; fi
  done
}

# Only the status 1 means no. Any other is that of a command which could not tell.
not() {
  local status=0
  "$@" || status=$?
  ((status == 1))
}

# need WHAT COMMAND...: skips the test if the command fails; but CI must leave nothing out.
need() {
  "${@:2}" && return
  [[ ${CI:-} ]] || skip "needs $1"
  echo "cannot test without $1" >&2
  return 1
}

alive() {
  [[ $1 == [1-9]* ]] || return 2
  [[ $(ps -o stat= -p "$1") == [^Z]* ]]
}
stopped() { [[ $(ps -o stat= -p "$1") == T* ]]; }
keeper_of() { pgrep -P "$1" -x zk-keeper; }

same() {
  [[ $1 == "$2" ]] && return
  printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
  return 1
}

has() {
  [[ $1 == *"$2"* ]] && return
  printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
  return 1
}

# prints_nothing COMMAND...: and succeeds.
prints_nothing() {
  local printed
  printed=$("$@") || return 2
  same "$printed" ""
}

# ends PID STATUS
ends() {
  local status=0
  eventually not alive "$1"
  wait "$1" || status=$?
  same "$status" "$2"
}

# refuses STATUS TEXT ARGUMENTS...: one message with the text in it, and no output.
refuses() {
  local status=0
  timeout --foreground 120 zklock "${@:3}" >refusal.out 2>refusal.txt || status=$?
  has "$(<refusal.txt)" "$2"
  same "$status $(wc -l <refusal.txt) $(<refusal.out)" "$1 1 "
  [[ ! -e ran ]]
}

zk() { "$PYTHON" "$SUPPORT/zk.py" "$@"; }
tickets() { zk ls "$ZKLOCK_ROOT/locks/$1"; }
no_tickets() { prints_nothing tickets "$1"; }
# nodes [PATTERN]: those under this test's root.
nodes() { zk tree "$ZKLOCK_ROOT" | sed -nE "\\,${1:-.},p"; }
no_nodes() { prints_nothing nodes "$@"; }
# Nothing is stored for any lock but directories.
nothing_remains() { no_nodes '/(locks|slots|receipts)/[^/]+/|/companions/'; }

# look NAME FILTER: a jq filter over the status of a lock.
look() { zklock status -z "$ZK_DIRECT" --json -n "$1" | jq -r "$2"; }
shows() {
  local seen
  seen=$(look "$1" "$2") || return 2
  [[ $seen == "$3" ]]
}
queued() { shows "$1" '.holders + .waiters | length' "$2"; }

logged() { [[ -e log ]] && grep -q " $1 " log; }
lines() { [[ -e $1 && $(wc -l <"$1") -ge $2 ]]; }

# The probes' tags in order of starting; fails if more than so many (default 1) were ever alive at once.
timeline() { "$PYTHON" "$SUPPORT/timeline.py" log "$@"; }
took_turns() {
  local order
  order=$(timeline)
  same "$order" "$*"
}

# outlives TAG SECONDS: waits until that probe has logged for so much longer.
outlives() {
  local from
  from=$(tail -n 1 log | cut -d' ' -f1)
  eventually awk -v tag="$1" -v from="$from" -v span="$2" "\$2 == tag && \$1 > from + span { seen = 1 } END { exit !seen }" log
}

# hold TAG OPTIONS...: starts a zklock whose probe runs until "finish TAG", and waits for it to hold.
hold() {
  start "$1" zklock "${@:2}" -- probe log "$1" "until=$1.stop"
  eventually logged "$1"
}

# join TAG NAME OPTIONS...: the same, but waits only for its ticket.
join() {
  start "$1" zklock -n "$2" --id "$1" "${@:3}" -- probe log "$1" "until=$1.stop"
  eventually shows "$2" "any(.holders[], .waiters[]; .id == \"$1\")" true
}

finish() {
  local tag
  for tag; do
    eventually logged "$tag"
    touch "$tag.stop"
    ends "${!tag}" 0
  done
}

# After a contest between a probe tagged holder and one that has joined as next.
passes_on_cleanly() {
  eventually logged next
  outlives next 0.2
  finish next
  took_turns holder next
}

# For the first probe in the log, which holds job, and a sandbox of three.
holds_through_rolling_restart() {
  local node
  for node in 1 2 3; do
    zklock-sandbox --stop "$node"
    zklock check -n job --token "$(head -n 1 log | cut -d' ' -f3)"
    zklock-sandbox --start "$node"
    zklock status -z "$(cut -d, -f"$node" <<<"$ZKLOCK_SERVERS")"
  done
}

# Sets $RELAY to the address of a relay to the server, or to the port given. "relay COMMAND" then controls it.
start_relay() {
  start relay_pid "$PYTHON" "$SUPPORT/relay.py" relay.port "${1:-${ZK_DIRECT##*:}}" "${@:2}"
  eventually test -s relay.port
  RELAY=127.0.0.1:$(<relay.port)
}

relay() {
  echo "$*" >relay.port.in
  head -n 1 relay.port.out
}
relay_counts() { (($(relay "$1") >= $2)); }

# host_dies PID: for a zklock that connects through the relay. KILL alone would not do: the death of front or keeper
# wakes the other, even from STOP, and it may reach the server before its own KILL. And where they run in real
# time, it would push the sender aside for long enough to run on-demote.
host_dies() {
  local in_real_time=()
  relay silence
  ! chrt -f 2 true 2>/dev/null || in_real_time=(chrt -f 2)
  "${in_real_time[@]}" kill -KILL "$1" "$(keeper_of "$1")"
}

# Sets $MOCK to the address of a mock server, and the session timeout to the one that it grants.
start_mock() {
  export ZKLOCK_SESSION_TIMEOUT=4s
  rm -f mock.port
  start mock_pid "$PYTHON" "$SUPPORT/mock_server.py" mock.port "$@"
  eventually test -s mock.port
  MOCK=127.0.0.1:$(<mock.port)
}

# Sets $DEAD to a port of our own that refuses connections on every loopback address.
reserve_dead_port() {
  start dead_pid "$PYTHON" -uc 'import socket, time
held = socket.socket()
held.bind(("127.0.0.1", 0))
print(held.getsockname()[1])
time.sleep(300)'
  eventually test -s dead_pid.out
  DEAD=$(<dead_pid.out)
}

# listen_as_systemd NAME: what is sent to NAME.socket goes into NAME.out.
listen_as_systemd() {
  start "$1" "$PYTHON" -uc 'import socket, sys
own = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
own.bind(sys.argv[1])
while True:
    text, descriptors, _, _ = socket.recv_fds(own, 4096, 8)
    print(text.decode().strip() + " +fd" * len(descriptors))' "$1.socket"
  eventually test -e "$1.socket"
}

# meddle VARIABLE=VALUE: sets $MEDDLED to the words that run a command with tests/support/meddler.cpp preloaded.
meddle() {
  need_shared_libraries
  MEDDLED=(env "LD_PRELOAD=$(dirname "$(command -v probe)")/libmeddler.so" "$@")
}

is_static() { [[ $(LC_ALL=C ldd "$(command -v zklock)" 2>&1 || true) == *"not a dynamic executable"* ]]; }
need_shared_libraries() { ! is_static || skip "the static build loads no library"; }

# own_sandbox OPTIONS...: switches this test to a server of its own.
own_sandbox() {
  export TMPDIR=$PWD
  start sandbox zklock-sandbox --set forceSync=no "$@" -- sh -c "export -p | grep ZKLOCK_S >sandbox.new; mv sandbox.new sandbox.env; exec tail --pid=$BASHPID -f /dev/null"
  # KILL would leave its servers running.
  unset 'STARTED[-1]'
  eventually test -e sandbox.env
  # shellcheck source=/dev/null
  source sandbox.env
  ZK_DIRECT=$ZKLOCK_SERVERS
}

need_root() { need root test "$EUID" = 0; }

# Sets $NOBODY to the words that run a command as an unprivileged user, who can use this directory and zklock.
unprivileged() {
  NOBODY=()
  ((EUID == 0)) || return 0
  mkdir -p bin
  cp "$(command -v zklock)" "$(command -v probe)" "$SUPPORT/count_signals.py" bin
  chmod a+rx "$BATS_RUN_TMPDIR" "${BATS_TEST_TMPDIR%/*}"
  chmod -R a+rwX .
  umask 0
  NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups env "PATH=$PWD/bin:/usr/bin:/bin")
}

# Sets $HARDENED to the words that do so under a /proc which hides what is not that user's own, or not dumpable.
hardened() {
  need_root
  unprivileged
  HARDENED=(unshare --mount sh -c 'mount -t proc -o hidepid=invisible proc /proc && exec "$@"' sh "${NOBODY[@]}")
  need "the right to mount /proc" "${HARDENED[@]}" true
}

# A tree that is run under "flock alive" has that file locked for as long as any of it lives. So the next holder
# can tell at its very start, even of processes that get no time to log.
succeed_tree() {
  start next zklock -n job "$@" -- flock -n alive true
  eventually queued job 2
}

# example FILE MARK: the first code block of a document, or of the manual, that has the mark in it.
example() {
  sed 's/\\-/-/g; s/\\(aq/'"'"'/g; s/\\e/\\/g' "$PROJECT/$1" | awk -v mark="$2" '
    /^(```|\.EX|\.EE)/ { if (inside && index(block, mark) && !found++) printf "%s", block; inside = !inside; block = ""; next }
    inside { block = block $0 "\n" }
    END { exit !found }'
}

# tool NAME SCRIPT: stands in for a program that an example calls.
tool() {
  mkdir -p tools
  printf '#!/bin/sh\n%s\n' "$2" >"tools/$1"
  chmod +x "tools/$1"
  PATH=$PWD/tools:$PATH
}

# Chooses a time zone in which it is that time now, so that no hour or day ends during the test.
at_half_past_noon() {
  local ahead=$(((12 * 60 + 30) - $(date +%s) / 60 % 1440))
  printf -v TZ 'ZZZ%s%d:%02d' "$( ((ahead < 0)) && echo + || echo -)" $((${ahead#-} / 60)) $((${ahead#-} % 60))
  export TZ
}

# cron_line FILE MARK: the command of that example of a crontab.
cron_line() { example "$@" | grep -v '^PATH=' | cut -d' ' -f6-; }

# past NAME FILTER: a jq filter over the runs in a lock's history.
past() { zklock history -z "$ZK_DIRECT" --json -n "$1" | jq -r ".runs | $2"; }
