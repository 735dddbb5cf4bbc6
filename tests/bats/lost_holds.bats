#!/usr/bin/env bats
# A hold that is lost, cancelled or overwritten never ends in status 0, and never stays for good.
load helpers

ACQUIRE=(acquire -n job --persist 1h --owner me)

@test "an owner whose hold has expired or was evicted gets 76 until it has released" {
  for end in expiry eviction; do
    zklock acquire -n job --persist "$([[ $end == expiry ]] && echo 300ms || echo 1h)" --owner me
    [[ $end == expiry ]] || zklock evict -n job
    hold "$end" -n job
    refuses 76 "acknowledge that with zklock release --owner" "${ACQUIRE[@]}"
    refuses 76 "expired or was evicted" "${ACQUIRE[@]}" --nonblock
    finish "$end"
    refuses 76 "expired or was evicted" "${ACQUIRE[@]}"
    no_tickets job
    refuses 76 "does not hold" check -n job --owner me
    refuses 76 "had lost it already" release -n job --owner me
    zklock "${ACQUIRE[@]}"
    zklock release -n job --owner me
  done
  nothing_remains
}

@test "so does one whose expired hold nobody has deleted, and it supersedes nobody" {
  zklock acquire -n job --persist 1ms --owner me
  refuses 76 "expired or was evicted" "${ACQUIRE[@]}"
  hold first -n job
  join next job --supersede
  refuses 76 "expired or was evicted" "${ACQUIRE[@]}" --supersede
  finish first next
}

@test "acquire --force goes past a loss, but only if it gets the lock" {
  zklock acquire -n job --persist 1ms --owner me
  hold first -n job
  refuses 75 "held by" "${ACQUIRE[@]}" --force --nonblock
  finish first
  refuses 76 "expired or was evicted" "${ACQUIRE[@]}"
  token=$(zklock "${ACQUIRE[@]}" --force)
  same "$(zklock "${ACQUIRE[@]}")" "$token"
  zklock release -n job --owner me
  nothing_remains
}

@test "release --owner cancels the owner's place in the queue" {
  hold first -n job
  for i in 1 2; do start "waiter$i" zklock "${ACQUIRE[@]}"; done
  eventually queued job 3
  run -0 zklock release -n job --owner me
  same "$output $(tickets job | wc -l)" " 1"
  for pid in "${STARTED[@]: -2}"; do ends "$pid" 76; done
  has "$(<waiter1.err)" "its place was released by"
  finish first
  nothing_remains
}

@test "a call that does not wait gets the token of its owner's, which is about to hold" {
  start_relay
  relay stall multi
  start first zklock "${ACQUIRE[@]}" -z "$RELAY" --session-timeout 10m
  eventually relay_counts bytes_held 1
  start second zklock "${ACQUIRE[@]}" --nonblock --connect-timeout 1m
  eventually queued job 2
  relay heal
  ends "$second" 0
  ends "$first" 0
  same "$(<second.out)" "$(<first.out)"
}

@test "acquire prints no token of a hold that has expired while the answer was on its way" {
  start_relay
  written() { zk written "$ZKLOCK_ROOT/locks/job/$(tickets job | sed -n 1p)"; }
  is_over() { (($(date +%s) > ${created%.*} + 3)); }
  for call in takes renews; do
    [[ $call == takes ]] || zklock acquire -n job --persist 1h --owner me --force
    relay stall_reply multi
    held=$(relay bytes_held)
    start late zklock acquire -n job --persist 2s --owner me -z "$RELAY" --session-timeout 10m
    eventually relay_counts bytes_held $((held + 1))
    created=$(written)
    eventually is_over
    relay heal
    ends "$late" 0
    last=$(written)
    ((${last%.*} > ${created%.*} + 2))
  done
}

@test "nor of one that cannot outlast a round trip" {
  start_relay
  relay delay 0.3
  refuses 69 "raise --persist" acquire -n job --persist 200ms --owner me -z "$RELAY"
  nothing_remains
}

@test "a job that ends during an outage, in which it was evicted by force, gives 76" {
  start_relay
  hold holder -n job -z "$RELAY" --session-timeout 6s --persist 1h
  relay silence
  eventually shows job '.holders[0].state' out-of-touch
  zklock evict -n job --force
  touch holder.stop
  eventually prints_nothing sh -c "pgrep -P $(keeper_of "$holder") || true"
  relay reset
  relay heal
  ends "$holder" 76
}

@test "so does one that ends during a stall, if its release or its record shows the ticket gone" {
  start_relay
  for options in '--persist 1h' --record; do
    rm -f log holder.stop
    # shellcheck disable=SC2086
    hold holder -n job -z "$RELAY" --session-timeout 10m $options
    relay silence
    zklock evict -n job --force
    held=$(relay bytes_held)
    touch holder.stop
    eventually prints_nothing sh -c "pgrep -P $(keeper_of "$holder") || true"
    eventually relay_counts bytes_held $((held + 1))
    relay heal
    ends "$holder" 76
  done
}

revoke() { zk put "$ZKLOCK_ROOT/locks/job/$(tickets job | sed -n "${2:-1}p")" "${1:-__REVOKE__}"; }

@test "Curator's Revoker evicts a holder or a waiter, which deletes its own ticket" {
  for options in '--persist 1h' '--persist forever --limit 2' --keep-on-failure --exclusive; do
    rm -f log
    # shellcheck disable=SC2086
    hold holder -n job $options
    revoke
    ends "$holder" 76
    has "$(<holder.err)" "evicted by Curator's Revoker"
    no_tickets job
  done
  hold first -n job --persist 1h
  join next job --persist 1h
  revoke __REVOKE__ 2
  ends "$next" 76
  revoke rubbish
  ends "$first" 76
  no_tickets job
}

@test "an overwritten hold with no process, or with a dead host, still ends" {
  zklock "${ACQUIRE[@]}"
  revoke
  refuses 76 "had lost it already" release -n job --owner me
  nothing_remains
  start_relay
  hold holder -n job -z "$RELAY" --session-timeout 3s --persist 3s
  relay silence
  revoke
  join next job
  passes_on_cleanly
}
