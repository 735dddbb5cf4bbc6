#!/usr/bin/env bats
# The hazards of the C client (docs/client.md), and replies that get lost.
load helpers

@test "a port that is not ZooKeeper's is refused at once" {
  start_mock http
  refuses 69 "it answers, but is not ZooKeeper" -z "$MOCK" --connect-timeout 1h -n job -- touch ran
  start_mock timeout 0
  refuses 69 "it answers, but is not ZooKeeper" -z "$MOCK" --connect-timeout 1h -n job -- touch ran
}

@test "ClickHouse Keeper is refused by its greeting, and a server that is too old is called so" {
  for size in 36 37; do
    start_mock keeper "$size"
    refuses 69 "ClickHouse Keeper" -z "$MOCK" --connect-timeout 1h -n job -- touch ran
  done
  start_mock error -6
  refuses 78 "too old; zklock needs version 3.5.3" -z "$MOCK" -n job -- touch ran
}

# bats test_tags=slow
@test "a holder on an observer keeps its lock, and is ended in time when that observer hangs" {
  own_sandbox --nodes 3
  for node in 1 2 3; do zklock-sandbox --stop "$node"; done
  sed -i 's/^server.3=.*/&:observer/' "$ZKLOCK_SANDBOX"/*/zoo.cfg
  echo peerType=observer >>"$ZKLOCK_SANDBOX/3/zoo.cfg"
  for node in 1 2 3; do zklock-sandbox --start "$node"; done
  export ZKLOCK_CONNECT_TIMEOUT=60
  start holder zklock -z "${ZK_DIRECT##*,}" --session-timeout 8s -n job -- probe log holder deaf
  eventually logged holder
  outlives holder 8
  kill -STOP "$(<"$ZKLOCK_SANDBOX/3/pid")"
  zklock -z "${ZK_DIRECT%,*}" -n job -w 60 -- probe log next for=0.2
  took_turns holder next
}

@test "of two or four hosts, the one that lives is found, wherever it stands" {
  reserve_dead_port
  a=127.0.0.1:$DEAD b=127.0.0.2:$DEAD c=127.0.0.3:$DEAD live=$ZK_DIRECT
  for list in "$a,$live" "$live,$a" "$live,$a,$b,$c" "$a,$live,$b,$c" "$a,$b,$live,$c" "$a,$b,$c,$live"; do
    for _ in 1 2 3 4; do same "$(zklock -z "$list" -n job -- echo ran 2>&1)" ran; done
  done
}

@test "a session moves to another server that differs only in its port" {
  for name in one two; do
    start "$name" "$PYTHON" "$SUPPORT/relay.py" "$name.port" "${ZK_DIRECT##*:}"
    eventually test -s "$name.port"
  done
  hold holder -v -n job -z "127.0.0.1:$(<one.port),127.0.0.1:$(<two.port)" --session-timeout 4s
  if grep -q "connected to 127.0.0.1:$(<one.port)" holder.err; then kill "$one"; else kill "$two"; fi
  outlives holder 4
  finish holder
}

@test "a silent host is given up long before the library would" {
  start_mock silent
  meets_silent_host() {
    zklock -v -z "$MOCK,$ZK_DIRECT" --session-timeout 10m -n job -- true 2>client.err || exit
    grep -q "no connection to $MOCK: no answer" client.err
  }
  eventually meets_silent_host
}

@test "a server that keeps hanging up is not hammered" {
  start_mock hang-up
  refuses 69 "it hung up" -z "$MOCK" --connect-timeout 2 -n job -- touch ran
  (($(wc -l <mock.port.count) <= 12))
}

@test "IPv6 addresses work" {
  need IPv6 "$PYTHON" -c 'import socket; socket.socket(socket.AF_INET6).bind(("::1", 0))'
  start_relay "" ::1
  zklock -z "[::1]:${RELAY##*:}" -n job -- true
}

@test "each address of a name is tried" {
  meddle MEDDLE_HOSTS="$PWD"
  echo 127.0.0.2 127.0.0.3 127.0.0.1 127.0.0.4 >zk.test
  "${MEDDLED[@]}" zklock -z "zk.test:${ZK_DIRECT##*:}" -n job -- true
}

@test "a name that fails to resolve, and then resolves to a new address, is reconnected to" {
  meddle MEDDLE_HOSTS="$PWD"
  start_relay "" 127.0.0.2
  port=${RELAY##*:}
  start holder "${MEDDLED[@]}" zklock -v -z "zk.test:$port" --session-timeout 60s -n job -- probe log holder until=holder.stop
  eventually grep -q "cannot resolve the name" holder.err
  echo 127.0.0.2 >zk.test
  eventually logged holder
  rm zk.test relay.port*
  kill "$relay_pid"
  eventually grep -q "Connection refused" holder.err
  start_relay "" 127.0.0.3 "$port"
  echo 127.0.0.3 >zk.test
  eventually relay_counts connections 1
  finish holder
  no_tickets job
}

@test "a resolver that hangs delays neither another host, nor the timeout, nor a reconnect" {
  meddle MEDDLE_HOSTS="$PWD"
  echo hang >slow.test
  for _ in 1 2 3; do "${MEDDLED[@]}" zklock -z "slow.test,$ZK_DIRECT" -n job -- true; done
  run -69 timeout 30 "${MEDDLED[@]}" zklock -z slow.test --connect-timeout 0.5 -n job -- true
  start_relay
  echo 127.0.0.1 >zk.test
  start holder "${MEDDLED[@]}" zklock -z "zk.test:${RELAY##*:}" --session-timeout 4s -n job -- probe log holder until=holder.stop
  eventually logged holder
  echo hang >zk.test
  relay reset
  outlives holder 4
  finish holder
}

@test "a failed send, which the library keeps quiet about, leads to a reconnect" {
  meddle MEDDLE_SEND="$PWD/fail"
  start holder "${MEDDLED[@]}" zklock -v --session-timeout 4s -n job -- probe log holder until=holder.stop
  eventually logged holder
  touch fail
  eventually not test -e fail
  outlives holder 4
  finish holder
  same "$(grep -c 'connected to' holder.err)" 2
}

@test "the reply to the create is lost: one ticket, and the command runs" {
  zk put "$ZKLOCK_ROOT/locks/job" ""
  start_relay
  for what in reply request; do
    relay lose "$what" create
    hold "$what" -n job -z "$RELAY"
    same "$(tickets job | wc -l)" 1
    finish "$what"
  done
  same "$(relay losses)" 2
}

@test "the connection is lost while a failed try-lock cleans up: no ticket is left" {
  hold first -n job
  start_relay
  for what in request reply; do
    relay lose "$what" close
    refuses 75 "held by" -z "$RELAY" --session-timeout 10m -n job --nonblock -- touch ran
    same "$(tickets job | wc -l)" 1
  done
  same "$(relay losses)" 2
}

@test "a holder that finishes during an outage reconnects to release" {
  start_relay
  hold holder -n job -z "$RELAY" --session-timeout 10m
  relay silence
  relay reset
  touch holder.stop
  eventually not pgrep -P "$(keeper_of "$holder")"
  relay heal
  ends "$holder" 0
  no_tickets job
}

@test "a release that cannot be made is reported, and the command's status stands" {
  start_relay
  hold holder -n job -z "$RELAY" --session-timeout 6s
  relay silence
  finish holder
  has "$(<holder.err)" "cannot release 'job'"
}

@test "the lease follows the timeout that was granted, not the one asked for" {
  own_sandbox --set maxSessionTimeout=3000
  start_relay
  start holder zklock -v -z "$RELAY" --session-timeout 10m -n job -- probe log holder deaf
  eventually logged holder
  relay silence
  zklock -n job -w 30 -- probe log next for=0.2
  took_turns holder next
  has "$(<holder.err)" "session timeout of 3s (the server's limit)"
}
