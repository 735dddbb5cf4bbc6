#!/usr/bin/env bats
# Admin commands on a slow link, or against a holder that is out of reach: they end, and say what they have left.
load helpers
load election

setup() {
  common_setup
  start_relay
}

@test "evict from afar wins against the renewals of a durable holder" {
  relay delay 0.25
  for force in "" --force; do
    hold "holder${force#--}" -n job --session-timeout 2s --persist 10s
    zklock evict -n job -z "$RELAY" -w 30 $force
    ends "${STARTED[-1]}" 76
    nothing_remains
  done
}

@test "so does evict --to" {
  relay delay 0.25
  enter a --session-timeout 2s --persist 10s
  enter b
  zklock evict -n job -z "$RELAY" -w 30 --to b
}

@test "and release, against an owner that keeps renewing" {
  renew=(zklock acquire -n job --persist 1h --owner me)
  token=$("${renew[@]}")
  start renewer sh -c 'while "$@"; do :; done' sh "${renew[@]}"
  relay delay 0.25
  zklock release -n job -z "$RELAY" -w 30 --token "$token"
  refuses 76 "does not hold" check -n job --token "$token"
}

@test "-w bounds the whole command, which says that its request may be on the way" {
  hold holder -n job
  patient=(-n job -z "$RELAY" --session-timeout 10m --connect-timeout 1h -w 0.5)
  relay stall multi
  refuses 75 "the request may still take effect" evict "${patient[@]}"
  refuses 69 "cannot reach ZooKeeper" evict "${patient[@]}"
  refuses 69 "cannot reach ZooKeeper" release "${patient[@]}" --owner me
  relay heal
  ends "$holder" 76
}

@test "evict of a durable holder that has just been cut off says that its request stands" {
  hold holder -n job -z "$RELAY" --session-timeout 3s --persist 1h
  relay silence
  run -64 zklock evict -n job
  has "$output" "has been asked to stop, which stands for when it is back"
  relay heal
  ends "$holder" 76
}

@test "history, check and forget end although the lock changes hands faster than they can read" {
  for i in 1 2 3; do start "busy$i" sh -c 'while zklock -n job --record -- true; do :; done'; done
  eventually shows job '.last_run != null' true
  relay delay 0.2
  zklock history -n job -z "$RELAY" >/dev/null
  refuses 76 "does not hold" check -n job --token 1 -z "$RELAY"
  refuses 75 "cannot forget" forget -n job -z "$RELAY"
}

@test "evict does not take an expired hold of a pool for the one that was meant" {
  zklock acquire -n job --limit 2 --persist 1h
  zklock acquire -n job --limit 2 --persist 1ms
  refuses 64 "choose one with --token" evict -n job
  queued job 1
}

@test "history and forget delete an expired hold, as the manual says" {
  for command in history forget; do
    zklock acquire -n job --persist 1ms
    zklock "$command" -n job
    no_tickets job
  done
  grep -q 'expired hold is deleted by .* any subcommand that looks at the lock' "$PROJECT/man/zklock.1"
  not grep 'never deletes a ticket' "$PROJECT/man/zklock.1"
}
