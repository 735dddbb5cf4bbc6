#!/usr/bin/env bats
# Locks shared with the real Curator and kazoo, in both directions.
load helpers
load curator

setup() {
  common_setup
  LOCK=$ZKLOCK_ROOT/app/lock
  COUNT=0
}

# peer TAG RECIPE: kazoo's recipes are those with a capital.
peer() {
  local program=("${JAVA[@]}" CuratorPeer)
  [[ $2 == [a-z]* ]] || program=("$PYTHON" "$SUPPORT/kazoo_peer.py")
  start "$1" "${program[@]}" "$2" "$LOCK" "$1"
  eventually queued "$LOCK" $((++COUNT))
}

# ours TAG OPTIONS...; without its token, as the peers have none to compare it with.
ours() {
  start "$1" zklock -n "$LOCK" "${@:2}" -- env -u ZKLOCK_TOKEN probe log "$1" "until=$1.stop"
  eventually queued "$LOCK" $((++COUNT))
}

# alternates RECIPE OPTIONS...
alternates() {
  ours one "${@:2}"
  peer two "$1"
  ours three "${@:2}"
  outlives one 0.5
  finish one
  outlives two 0.3
  finish two three
  took_turns one two three
}

# shares READ WRITE STYLE
shares() {
  peer reader1 "$1"
  eventually logged reader1
  ours reader2 --compat "$3" -s
  eventually logged reader2
  peer reader3 "$1"
  eventually logged reader3
  peer writer1 "$2"
  finish reader1 reader3
  outlives reader2 0.5
  COUNT=2
  ours reader4 --compat "$3" -s
  ours writer2 --compat "$3"
  finish reader2 writer1 reader4
  COUNT=1
  peer reader5 "$1"
  outlives writer2 0.5
  finish writer2 reader5
  took_turns reader1 reader2 reader3 writer1 reader4 writer2 reader5
}

@test "Curator's InterProcessMutex" { alternates mutex; }
@test "Curator's LeaderSelector" { alternates selector leader --compat curator; }
@test "Curator's LeaderLatch" { alternates latch leader --compat curator-latch; }
@test "a LeaderLatch leads after a candidate that has waited for long" {
  ours one leader --compat curator-latch
  ours two leader --compat curator-latch
  peer three latch
  outlives one 1.5
  finish one two three
  took_turns one two three
}

@test "Curator's InterProcessReadWriteLock" { shares read write curator-rw; }
@test "kazoo's Lock" { alternates Lock --compat kazoo; }
@test "kazoo's Election" { alternates Election leader --compat kazoo; }
@test "kazoo's ReadLock and WriteLock" { shares ReadLock WriteLock kazoo; }

@test "a peer that could not see our ticket is refused, with the --compat to use" {
  peer first Lock
  refuses 64 "add --compat kazoo" -n "$LOCK" -- touch ran
  same "$(look "$LOCK" '[.holders[].id, .waiters[].id] | join(" ")')" first
}

@test "a semaphore of Curator's or kazoo's, which shares nothing with a lock, is refused" {
  start one "${JAVA[@]}" CuratorPeer semaphore "$LOCK-1" one
  start two "$PYTHON" "$SUPPORT/kazoo_peer.py" Semaphore "$LOCK-2" two
  eventually logged one
  eventually logged two
  refuses 64 "InterProcessSemaphoreMutex" -n "$LOCK-1" -- touch ran
  refuses 64 "kazoo's Semaphore" -n "$LOCK-2" --compat kazoo -- touch ran
  no_nodes zkl
}

@test "zklocks of different styles still exclude each other" {
  hold first -n job --compat kazoo
  for style in curator curator-rw curator-latch; do refuses 75 "held by" -n job --compat "$style" --nonblock -- touch ran; done
}

@test "an expired hold is deleted by a waiter behind two of kazoo's" {
  zklock acquire -n "$LOCK" --compat kazoo --persist 1h --owner me
  COUNT=1
  peer one Lock
  peer two Lock
  ours three --compat kazoo
  # From here on nothing may look at the lock, as that would delete the hold too.
  zklock acquire -n "$LOCK" --compat kazoo --persist 1s --owner me
  finish one two three
  took_turns one two three
}
