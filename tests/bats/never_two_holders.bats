#!/usr/bin/env bats
# Guarantees 1 and 2 on one server. The holder's command ignores TERM and has a setsid grandchild.
load helpers

contest() {
  start holder "$@" -n job -- probe log holder deaf brood
  eventually logged holder
  join next job
}

@test "never two holders: the holder's connection goes silent" {
  start_relay
  contest zklock -z "$RELAY" --session-timeout 3s
  relay silence
  passes_on_cleanly
  ends "$holder" 76
  has "$(<holder.err)" "lost lock 'job': ZooKeeper has not confirmed the session"
}

# With a session of ten minutes, only a release can let the next one in before the test gives up.
@test "never two holders: zklock gets KILL, and the lock is free without waiting for the session" {
  contest zklock --session-timeout 10m
  kill -KILL "$holder"
  passes_on_cleanly
}

@test "never two holders: zklock's process group gets KILL" {
  contest zklock --session-timeout 10m
  kill -KILL -- "-$holder"
  passes_on_cleanly
}

@test "never two holders: the keeper gets KILL" {
  contest zklock --session-timeout 10m
  kill -KILL "$(keeper_of "$holder")"
  passes_on_cleanly
  ends "$holder" 76
}

@test "never two holders: one of front and keeper gets STOP, and the other KILL" {
  contest zklock --session-timeout 10m
  kill -STOP "$holder"
  eventually stopped "$holder"
  kill -KILL "$(keeper_of "$holder")"
  passes_on_cleanly
  rm log next.stop
  contest zklock --session-timeout 10m
  kill -STOP "$(keeper_of "$holder")"
  kill -KILL "$holder"
  passes_on_cleanly
}

@test "never two holders: front and keeper get STOP" {
  contest zklock --session-timeout 3s
  kill -STOP "$holder" "$(keeper_of "$holder")"
  passes_on_cleanly
  ends "$holder" 76
}

@test "never two holders: the keeper is stuck inside the client library" {
  meddle MEDDLE_STUCK="$PWD/stuck"
  contest "${MEDDLED[@]}" zklock --session-timeout 3s
  touch stuck
  passes_on_cleanly
  rm stuck
  ends "$holder" 76
}

@test "never two holders: as an unprivileged user" {
  unprivileged
  start_relay
  contest "${NOBODY[@]}" zklock -z "$RELAY" --session-timeout 3s
  relay silence
  passes_on_cleanly
  ends "$holder" 76
}

@test "never two holders: a command that keeps forking" {
  cat >hop <<'END'
trap '' TERM
probe log holder for=0
[ "$1" -lt 5000 ] && setsid sh hop $(($1 + 1)) &
END
  start holder zklock -n job -c 'for i in 1 2 3; do sh hop 0; done; sleep 60'
  eventually lines log 30
  join next job
  kill -KILL "$holder"
  passes_on_cleanly
}

@test "never two holders: a descendant that cannot be signalled is named, and the lock is kept" {
  need_root
  # The command may change its user, but zklock may not signal that user's processes.
  unprivileged
  start holder setpriv --bounding-set=-kill zklock -n job --session-timeout 3s --max-time 1 --kill-after 0 -- \
    "${NOBODY[@]}" probe log holder until=holder.stop
  eventually grep -q "cannot kill process $(eventually logged holder && pgrep -P "$(keeper_of "$holder")")" holder.err
  join next job
  outlives holder 4
  touch holder.stop
  passes_on_cleanly
  ends "$holder" 124
}

@test "never two holders: the keeper gets KILL while a descendant cannot be signalled" {
  need_root
  unprivileged
  start holder setpriv --bounding-set=-kill zklock -n job --session-timeout 3s -- \
    "${NOBODY[@]}" probe log holder until=holder.stop
  eventually logged holder
  join next job
  kill -KILL "$(keeper_of "$holder")"
  eventually grep -q "cannot kill process .* the lock is kept" holder.err
  outlives holder 6
  touch holder.stop
  passes_on_cleanly
  ends "$holder" 76
}

@test "never two holders: every process with zklock in its command line gets KILL" {
  contest zklock --session-timeout 10m
  mapfile -t matched < <(pgrep -f zklock | grep -Fx -e "$holder" -e "$(keeper_of "$holder")")
  same "${matched[*]}" "$holder"
  kill -KILL "${matched[@]}"
  passes_on_cleanly
}

@test "never two holders: with few descriptors the tree dies, or the command does not start" {
  [[ ! ${UBSAN_OPTIONS:-} ]] || skip "the sanitizers need descriptors of their own"
  decided() { logged holder || not alive "$holder"; }
  started=0
  for limit in {5..17}; do
    rm -f log next.stop
    start holder prlimit --nofile="$limit" zklock --session-timeout 10m -n job -- probe log holder deaf brood
    eventually decided
    if logged holder; then
      join next job
      kill -KILL "$holder"
      passes_on_cleanly
      started=$((started + 1))
    else
      ends "$holder" 71
      has "$(<holder.err)" "Too many open files"
    fi
  done
  ((started > 0))
}

@test "when front and keeper are both killed, the command itself still dies" {
  # Whichever lives a moment longer must not be what kills it, so their signals go nowhere.
  meddle MEDDLE_NO_KILL=1
  start holder "${MEDDLED[@]}" zklock -n job --session-timeout 2s -- probe log holder deaf
  eventually logged holder
  join next job
  kill -KILL "$(keeper_of "$holder")" "$holder"
  passes_on_cleanly
}

@test "never two holders: a tree that does not die of KILL is named, and the lock is kept" {
  meddle MEDDLE_NO_KILL=1
  start holder "${MEDDLED[@]}" zklock -n job --session-timeout 3s --max-time 1 --kill-after 0 -- \
    probe log holder deaf until=holder.stop
  eventually logged holder
  join next job
  eventually grep -q "cannot kill process .*: it does not die" holder.err
  touch holder.stop
  passes_on_cleanly
  ends "$holder" 124
}

@test "the front spares children that it had before, however many" {
  start holder sh -c 'for i in $(seq 600); do sleep 100 & done; exec zklock -n job -- probe log holder'
  eventually logged holder
  kill -KILL "$(keeper_of "$holder")"
  eventually not alive "$holder"
  spared=$(pgrep -c -g "$holder" -r S,R,D -x sleep)
  kill -KILL -- "-$holder"
  same "$spared" 600
  ends "$holder" 76
}

@test "a holder whose ticket is deleted is stopped at once, with 76" {
  start holder zklock -n job --session-timeout 10m --kill-after 10m -- probe log holder deaf brood
  eventually logged holder
  zk rm "$ZKLOCK_ROOT/locks/job/$(tickets job)"
  ends "$holder" 76
  has "$(<holder.err)" "its ticket was deleted"
}

@test "on loss the command gets TERM first, and the status is 76 even if it then exits 0" {
  start_relay
  start holder zklock -z "$RELAY" --session-timeout 4s -n job -c 'trap "touch tidied; exit 0" TERM; probe log holder; true'
  eventually logged holder
  join next job
  relay silence
  passes_on_cleanly
  ends "$holder" 76
  [[ -e tidied ]]
}

@test "--on-loss continue warns, and returns the command's status" {
  start_relay
  start holder zklock -z "$RELAY" --session-timeout 2s -n job --on-loss continue -c 'probe log holder until=stop; exit 3'
  eventually logged holder
  relay silence
  eventually no_tickets job
  relay heal
  outlives holder 1
  touch stop
  ends "$holder" 3
  has "$(<holder.err)" "the command goes on"
}

@test "--on-loss continue spares the command even if the keeper is stuck" {
  meddle MEDDLE_STUCK="$PWD/stuck"
  start holder "${MEDDLED[@]}" zklock --session-timeout 2s -n job --on-loss continue -- probe log holder until=holder.stop
  eventually logged holder
  touch stuck
  eventually no_tickets job
  outlives holder 0.2
  rm stuck
  finish holder
}

@test "after TERM no descendant survives the release, even if the front is too slow to pass it on" {
  start holder zklock -n job --kill-after 0.2 -c 'trap "exit 0" TERM; probe log holder deaf brood & wait'
  eventually logged holder
  join next job
  kill -STOP "$holder"
  eventually stopped "$holder"
  kill -TERM -- "-$holder"
  passes_on_cleanly
}

@test "a keeper that is killed outside the tenure costs neither the command's status nor its daemon" {
  start_relay
  start holder zklock -z "$RELAY" --session-timeout 10m -n job -c 'setsid probe log daemon until=stop & until test -e go; do sleep 0.05; done; exit 3'
  eventually logged daemon
  join waiter job
  kill -KILL "$(keeper_of "$waiter")"
  ends "$waiter" 71
  relay silence
  sent=$(relay bytes_held)
  touch go
  # The request to close the session.
  eventually relay_counts bytes_held $((sent + 12))
  kill -KILL "$(keeper_of "$holder")"
  # If it arrived, it would race with the next keeper's, and a server does not answer a session that is closing.
  relay lose request close
  relay resume
  ends "$holder" 3
  same "$(relay losses)" 1
  outlives daemon 0.1
  touch stop
  no_tickets job
}

# The session is long, so that a busy machine's delays do not stretch the outage beyond what the lease allows.
@test "no needless kill: an outage under T/3 leaves the holder running and the waiter in its place" {
  start_relay
  hold holder -n job -z "$RELAY" --session-timeout 18s
  join waiter job -z "$RELAY" --session-timeout 18s
  before=$(tickets job)
  outlives holder 6
  relay silence
  outlives holder 5.1
  relay heal
  outlives holder 12
  same "$(tickets job)" "$before"
  finish holder waiter
  same "$(cat holder.err waiter.err)" ""
}

@test "no needless kill: ten resets, and a restart of the server" {
  own_sandbox
  start_relay
  hold holder -n job -z "$RELAY" --session-timeout 60s
  before=$(tickets job)
  for count in 2 3 4 5 6 7 8 9 10 11; do
    relay reset
    eventually relay_counts connections "$count"
  done
  zklock-sandbox --stop 1
  zklock-sandbox --start 1
  eventually queued job 1
  outlives holder 1
  same "$(tickets job)" "$before"
  finish holder
  no_tickets job
}

# bats test_tags=slow
@test "a dead host's session timeout counts again from a restart of the server, as the manual says" {
  own_sandbox
  start_relay
  hold holder -n job -z "$RELAY" --session-timeout 6s
  # The server goes first, so that the session cannot end before it. It never hears from that host again.
  zklock-sandbox --stop 1
  relay silence
  stopped_at=$SECONDS
  ends "$holder" 76
  long_past() { ((SECONDS > stopped_at + 7)); }
  eventually long_past
  restarted_at=$SECONDS
  zklock-sandbox --start 1
  queued job 1
  eventually queued job 0
  ((SECONDS >= restarted_at + 6))
  grep -q 'counts from the ensemble.s last election or restart' "$PROJECT/man/zklock.1"
}
