#!/usr/bin/env bats
# Guarantee 1 for trees that are wide, deep or busy. These would starve other tests, so they run alone.
load ../bats/helpers

need_real_time() { need "the right to raise a priority" chrt -f 1 true; }

# spin_then COMMAND...: lets the busy probes loose, and runs the command when they have taken over the machine.
spin_then() { chrt -f 1 sh -c 'touch go; sleep 2; exec "$@"' sh "$@"; }

@test "1,500 idle descendants are reaped after a cut, and on-demote comes before the next on-elect" {
  start_relay
  start holder zklock leader -z "$RELAY" --session-timeout 10s -n job --on-demote 'flock -n alive touch demoted' -- \
    flock alive probe log holder deaf idle=1500
  eventually logged holder
  start next zklock leader -q -n job --on-elect 'ls demoted' -- true
  eventually queued job 2
  relay silence
  ends "$next" 0
  same "$(<next.out) $(<next.err)" "demoted "
}

# The kernel takes seconds to clear such a chain away, so what counts is that its last link has stopped.
@test "a chain of 1,500 has been killed before the lock moves" {
  start_relay
  start holder zklock -z "$RELAY" --session-timeout 6s -n job -- probe log holder deaf chain=1500
  PATIENCE=100 eventually logged holder
  join next job
  relay silence
  passes_on_cleanly
  ends "$holder" 76
}

@test "2,000 busy descendants are dead before the lock moves, when the keeper is killed" {
  need_real_time
  start holder zklock --session-timeout 6s -n job -- flock alive probe log holder deaf busy=2000
  eventually logged holder
  succeed_tree
  spin_then kill -KILL "$(keeper_of "$holder")"
  ends "$next" 0
  ends "$holder" 76
}

@test "900 busy descendants of on-elect are dead before the lock moves, after a cut" {
  need_real_time
  start_relay
  start holder zklock leader -z "$RELAY" --session-timeout 6s -n job \
    --on-elect 'flock alive probe log holder deaf busy=900 &'
  eventually logged holder
  succeed_tree
  relay silence
  spin_then true
  ends "$next" 0
}

@test "front and keeper go first where that is allowed, and no command or hook does, in any term" {
  need_real_time
  show='ps -o cls=,ni= -p $$ | xargs >>priorities'
  start holder nice -n 2 zklock leader -n job --check-interval 1h --check "$show" --on-elect "$show" -c "$show; exec sleep 60"
  eventually lines priorities 3
  zklock evict -n job
  eventually lines priorities 6
  same "$(sort -u priorities)" "TS $(($(nice) + 2))"
  same "$(ps -o cls= -p "$holder,$(keeper_of "$holder")" | xargs)" "FF FF"
}
