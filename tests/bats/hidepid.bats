#!/usr/bin/env bats
# Guarantee 1 for an ordinary user under hidepid, with a command that /proc then hides from zklock.
load helpers
load guarantee

setup() {
  common_setup
  hardened
  start_relay
}

launch() {
  start holder "${HARDENED[@]}" zklock "$@"
  # shellcheck disable=SC2034
  FRONT=$holder
}

@test "hidden: the connection goes silent" { with_each_command 3s cut_off; }
@test "hidden: the front gets KILL" { with_each_command 10m kill_front; }
@test "hidden: the keeper gets KILL" { with_each_command 10m kill_keeper; }
@test "hidden: front and keeper get STOP" { with_each_command 3s stop_both; }
@test "hidden: the holder is evicted" { with_each_command 10m evict; }

@test "hidden: --max-time passes" {
  start holder "${HARDENED[@]}" zklock -n job --max-time 1 --kill-after 0.1 -- flock alive probe log holder deaf hidden brood
  ends "$holder" 124
  logged holder
  flock -n alive true
}

@test "hidden: the keeper is stuck, and the tree is deep" {
  need_shared_libraries
  cp "$(dirname "$(command -v probe)")/libmeddler.so" bin
  start holder "${HARDENED[@]}" "LD_PRELOAD=$PWD/bin/libmeddler.so" "MEDDLE_STUCK=$PWD/stuck" \
    zklock -n job --session-timeout 6s -- flock alive probe log holder deaf hidden chain=4
  eventually logged holder
  succeed_tree
  touch stuck
  ends "$next" 0
  rm stuck
  ends "$holder" 76
}

@test "hidden: a check that passes its time limit" {
  start holder "${HARDENED[@]}" zklock leader -n job --hook-timeout 1 --check-interval 1h \
    --check 'exec flock alive probe log check deaf hidden brood'
  eventually grep -q "ran past --hook-timeout" holder.err
  logged check
  eventually flock -n alive true
}

@test "where neither numbers nor /proc could reach the tree, the command does not start" {
  run -71 unshare --mount sh -c 'mount -t proc -o hidepid=invisible proc /proc && exec unshare --pid --fork "$@"' sh \
    "${NOBODY[@]}" zklock -n job -- touch ran
  has "$output" "mount one for this namespace"
  [[ ! -e ran ]]
  no_tickets job
}
