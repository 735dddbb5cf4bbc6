#!/usr/bin/env bats
# Slow links and herds, on real servers. Their round trips and requests are counted in tests/costs.
load helpers

@test "five servers that each take 2 s to connect are not called unreachable" {
  list=
  for n in 1 2 3 4 5; do
    start "relay$n" "$PYTHON" "$SUPPORT/relay.py" "port$n" "${ZK_DIRECT##*:}"
    eventually test -s "port$n"
    echo delay 1 >"port$n.in"
    head -n 1 "port$n.out"
    list+=${list:+,}127.0.0.1:$(<"port$n")
  done
  same "$(zklock -z "$list" -n job -- echo ran)" ran
}

@test "--connect-timeout does not end a call that is being answered" {
  start_relay
  relay delay 0.1
  read -ra names <<<"$(printf -- '-n job%s ' {1..64})"
  same "$(zklock -z "$RELAY" --connect-timeout 4s --nonblock "${names[@]}" -- echo ran)" ran
}

@test "a holder lives at a round trip of T/12" {
  start_relay
  relay delay 1
  hold holder -z "$RELAY" --session-timeout 12s -n job
  outlives holder 20
  finish holder
}

# behind_slow_link ROUND_TRIP OPTIONS...: a waiter whose turn comes when its first lease is too old to start on.
behind_slow_link() {
  hold first -n job
  start_relay
  relay delay "$1"
  start slow zklock -v -z "$RELAY" --session-timeout 6s -n job "${@:2}" -- probe log slow for=0.1
  # Its first handshake is too slow, and the ticket that goes with that does not stay.
  eventually grep -q "connected to" slow.err
  eventually queued job 2
  join last job
  outlives first 3
  finish first
}

@test "a waiter at a round trip of T/15 starts when its turn comes" {
  behind_slow_link 0.4
  ends "$slow" 0
  finish last
  took_turns first slow last
}

@test "a waiter that cannot get a usable lease leaves with 69, and the queue moves" {
  behind_slow_link 0.7
  ends "$slow" 69
  has "$(<slow.err)" "raise --session-timeout"
  finish last
  took_turns first last
}

@test "a candidate that cannot get a usable lease makes way, and stands again" {
  behind_slow_link 0.7 leader
  finish last
  has "$(<slow.err)" "raise --session-timeout"
  eventually grep -q "backing off" slow.err
}

@test "a waiter returns to a server that has lost all its data" {
  own_sandbox
  export ZKLOCK_SESSION_TIMEOUT=3s
  hold first -n job
  join second job
  zklock-sandbox --stop 1
  rm -r "$ZKLOCK_SANDBOX"/1/data/version-2
  ends "$first" 76
  zklock-sandbox --start 1
  finish second
  took_turns first second
}

@test "of a herd with --order, only the highest stays behind a holder" {
  hold first -n job
  pids=()
  for order in $(seq 40 | shuf --random-source="$PYTHON"); do
    start "call$order" zklock -n job --order "$order" -c "echo $order >>ran"
    pid=call$order
    pids[order]=${!pid}
  done
  for order in {1..39}; do ends "${pids[order]}" 75; done
  finish first
  ends "${pids[40]}" 0
  same "$(<ran)" 40
}
