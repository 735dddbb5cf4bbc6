#!/usr/bin/env bats
# The requests that go with the handshake, and what becomes of them if that is never answered.
load helpers

setup() {
  common_setup
  # A ticket that was left to expire would outlast the test.
  export ZKLOCK_SESSION_TIMEOUT=10m
  zk put "$ZKLOCK_ROOT/locks/job" ""
}

# The next connection through the relay hears nothing.
unanswered() {
  start_relay
  relay deafen
}

was_sent() { [[ $(relay saw "$1") == True ]]; }

# A ticket's number tells how many there have been.
tickets_so_far() {
  hold last -n job
  same "$(tickets job | tail -c 5)" "000$1"
  finish last
}

@test "the ticket goes with the handshake, behind the password, and goes again if that is given up" {
  unanswered
  ZKLOCK_AUTH=alice:hunter2 ZKLOCK_CONNECT_TIMEOUT=60 zklock -z "$RELAY" -n job --nonblock -- true
  tickets_so_far 2
}

@test "the answer to the password may come before that to the handshake" {
  start_mock hasty
  same "$(ZKLOCK_AUTH=alice:hunter2 zklock -z "$MOCK" -n job -- echo ran)" ran
}

@test "a caller whose close is lost too deletes that ticket itself, and does not find the lock busy" {
  unanswered
  relay lose request close
  zklock -z "$RELAY" --connect-timeout 60 -n job --nonblock -- true
  same "$(relay losses)" 1
  tickets_so_far 2
}

@test "so does one that then skips" {
  at_half_past_noon
  zklock -n job --every 1d -- true
  unanswered
  relay lose request close
  zklock -z "$RELAY" -n job --every 1d -- touch ran
  same "$(relay losses)" 1
  tickets_so_far 3
}

@test "the close follows although the timeout that was asked for is shorter than the wait for a handshake" {
  own_sandbox --set minSessionTimeout=600000
  zk put "$ZKLOCK_ROOT/locks/job" ""
  unanswered
  refuses 69 "cannot reach" -z "$RELAY" --session-timeout 0.9 --connect-timeout 0.4 -n job -- touch ran
  tickets_so_far 1
}

@test "a call that times out during the handshake leaves no ticket" {
  unanswered
  refuses 69 "cannot reach" -z "$RELAY" --connect-timeout 0.7 -n job -- touch ran
  tickets_so_far 1
}

@test "nor does one that is told to end, or whose front is killed" {
  start_relay
  for signal in TERM KILL; do
    relay deafen
    start caller zklock -z "$RELAY" -n job --id "told-to-$signal" -- sleep 600
    eventually was_sent "told-to-$signal"
    kill "-$signal" "$caller"
    eventually not alive "$caller"
    zklock -n job -w 30 -- true
  done
}

@test "a ticket that would stay, or send others away, waits for the session" {
  start_relay
  for option in --persist=1h --supersede; do
    relay deafen
    refuses 69 "cannot reach" -z "$RELAY" --connect-timeout 0.7 -n job "$option" -- touch ran
  done
  same "$(relay saw /locks/job)" False
}

# wakes_to_a_herd OPTIONS...: were their sockets closed, some of the callers' closes would never be read.
wakes_to_a_herd() {
  own_sandbox --set maxClientCnxns=0 "$@"
  zk put "$ZKLOCK_ROOT/locks/job" ""
  local server round port=${ZK_DIRECT##*:}
  server=$(<"$ZKLOCK_SANDBOX/1/pid")
  open_sockets() { ss -Htn state established state close-wait "dport = :$port" | wc -l; }
  all_closed() { (($(open_sockets) == 0)); }
  for round in 1 2; do
    kill -STOP "$server"
    # The pipe shows that nothing keeps the callers' output open.
    for _ in {1..20}; do zklock --connect-timeout 0.7 -n job -- touch ran 2>&1 & done | cat >"round$round"
    same "$(grep -c 'cannot reach' "round$round") $(open_sockets)" "20 20"
    kill -CONT "$server"
    eventually all_closed
    no_tickets job
  done
}

@test "a server that wakes after its callers have given up and exited keeps no ticket of theirs" {
  wakes_to_a_herd
}

@test "nor does one on Netty" {
  wakes_to_a_herd --set serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory
}

@test "a ticket comes to state the timeout that was granted, and an idle watcher keeps its session" {
  own_sandbox --set maxSessionTimeout=3000
  start watcher zklock status -v --watch -n other
  hold holder -n job
  states_three_seconds() { [[ $(zk get "$ZKLOCK_ROOT/locks/job/$(tickets job)" | jq .session_timeout_ms) == 3000 ]]; }
  eventually states_three_seconds
  outlives holder 7
  same "$(grep -c 'connected to' watcher.err)" 1
  finish holder
}
