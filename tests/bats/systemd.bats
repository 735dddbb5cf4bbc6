#!/usr/bin/env bats
# What the command and systemd see of each other. tests/package has the same under a real systemd.
load helpers

# Sets $UNIT to the words that run a command as a unit's own process.
setup() {
  common_setup
  listen_as_systemd manager
  UNIT=(env "NOTIFY_SOCKET=$PWD/manager.socket" sh -c 'LISTEN_PID=$$ WATCHDOG_PID=$$ SYSTEMD_EXEC_PID=$$ exec "$@"' sh)
}

heard() { (($(sed -n "/^$1\$/p" manager.out | wc -l) >= $2)); }

@test "the variables that name zklock name the command instead, and no others change" {
  own='echo "$LISTEN_PID $WATCHDOG_PID $SYSTEMD_EXEC_PID ${LISTEN_PIDFDID:-}" | sed "s/\b$$\b/own/g; s/[0-9]\+/other/g"'
  same "$(LISTEN_PIDFDID=7 "${UNIT[@]}" zklock -n job -c "$own")" "own own own "
  same "$("${UNIT[@]}" zklock -n job -- zklock -n inner -c "$own")" "own own own "
  same "$("${UNIT[@]}" zklock leader -q -n job -c "$own")" "own other own "
  same "$(LISTEN_PID=1 NOTIFY_SOCKET=@it zklock -n job -c 'echo "$LISTEN_PID ${WATCHDOG_PID-unset} $NOTIFY_SOCKET"')" "1 unset @it"
}

@test "a command is socket-activated" {
  start daemon systemd-socket-activate -l "$PWD/service" -E ZKLOCK_SERVERS -E ZKLOCK_ROOT -E ZKLOCK_CONFIG \
    -E "ASAN_OPTIONS=${ASAN_OPTIONS:-}" "$(command -v zklock)" -n job -- "$PYTHON" -c 'import ctypes, socket
count = ctypes.CDLL("libsystemd.so.0").sd_listen_fds(0)
socket.socket(fileno=3).accept()[0].sendall(b"sockets: %d" % count)'
  eventually grep -q Listening daemon.err
  same "$("$PYTHON" -c 'import socket
client = socket.socket(socket.AF_UNIX)
client.connect("service")
print(client.recv(100).decode())')" "sockets: 1"
}

@test "zklock feeds the watchdog while it waits, and not for a command that hangs" {
  hold first -n job
  start second env WATCHDOG_USEC=150000 "${UNIT[@]}" zklock -n job -c 'systemd-notify --no-block STATUS=began; exec probe log second'
  eventually heard WATCHDOG=1 3
  finish first
  eventually logged second
  outlives second 0.5
  same "$(tail -n 1 manager.out)" STATUS=began
}

@test "what the command tells systemd is passed on, but for MAINPID; and an outsider's word is not" {
  need_root
  unprivileged
  tell='import os, socket, sys
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(sys.argv[2].encode(), sys.argv[1].replace("@", "\0"))
os.execvp("sleep", ["sleep", sys.argv[3]])'
  start job "${UNIT[@]}" zklock -n job -- sh -c 'echo "$NOTIFY_SOCKET" >address.new; mv address.new address
    until test -e go; do sleep 0.05; done; exec "$@" "$NOTIFY_SOCKET" "MAINPID=$$
READY=1" 100' sh "${NOBODY[@]}" "$PYTHON" -c "$tell"
  eventually test -e address
  "${NOBODY[@]}" "$PYTHON" -c "$tell" "$(<address)" STATUS=forged 0
  start outsider "$PYTHON" -c "${tell/os.execvp/print(flush=True); os.execvp}" "$(<address)" STATUS=forged 100
  eventually test -s outsider.out
  touch go
  eventually heard READY=1 1
  same "$(<manager.out)" READY=1
}

@test "a message whose descriptor takes long to close does not delay a kill" {
  start job "${UNIT[@]}" zklock -n job -c 'echo "$NOTIFY_SOCKET" >address; (setsid probe log job deaf &); sleep 100'
  eventually logged job
  kill -STOP "$job"
  start outsider "$PYTHON" -c 'import socket, struct, sys, time
listener = socket.create_server(("127.0.0.1", 0))
full = socket.create_connection(listener.getsockname())
full.send(bytes(1 << 25), socket.MSG_DONTWAIT)
full.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 1000))
relay = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
relay.connect(sys.argv[1].replace("@", "\0"))
socket.send_fds(relay, [b"FDSTORE=1"], [full.fileno()])
full.close()
print(flush=True)
time.sleep(1000)' "$(<address)"
  eventually test -s outsider.out
  kill -KILL "$(keeper_of "$job")"
  zklock -n job -- probe log next for=0.1
  took_turns job next
  ends "$job" 76
}

@test "descriptors are passed on, but are not even taken where a fork could copy them" {
  store='import os, socket
relay = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
relay.connect(os.environ["NOTIFY_SOCKET"].replace("@", "\0"))
socket.send_fds(relay, [b"FDSTORE=1"], [1])'
  meddle MEDDLE_FILTER=1
  "${UNIT[@]}" zklock -n job -- "$PYTHON" -c "$store" >stored
  "${UNIT[@]}" "${MEDDLED[@]}" zklock -n job -- "$PYTHON" -c "$store" >stored
  eventually lines manager.out 2
  same "$(paste -sd, manager.out)" "FDSTORE=1 +fd,FDSTORE=1"
}

@test "what the command tells systemd with its last breath is passed on" {
  "${UNIT[@]}" zklock -n job -- "$PYTHON" -c 'import os, socket
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"STATUS=last", os.environ["NOTIFY_SOCKET"].replace("@", "\0"))
os._exit(0)'
  eventually heard STATUS=last 1
}

@test "a candidate is ready as soon as it tries to stand" {
  reserve_dead_port
  start away "${UNIT[@]}" zklock leader -n job -z "127.0.0.1:$DEAD"
  eventually heard READY=1 1
  same "$(paste -sd, manager.out)" "READY=1,STATUS=connecting to ZooKeeper"
}

@test "recipes: the failover scripts act on no name but their candidates'" {
  for program in power-off psql; do tool "$program" 'printf "%s\n" "$*" >>calls; echo t'; done
  example docs/failover.md 'ip address replace' >vip
  example docs/failover.md 'keeps_up()' >pg-role
  export ZKLOCK_FORMER_SELF='' ZKLOCK_ID=db1
  for name in --all 'db2 web2' 'db2 sslmode=disable' '*' ''; do
    for script in vip pg-role; do ZKLOCK_PREVIOUS_HOST=$name run -1 sh "$script" fence; done
    ZKLOCK_LEADER=$name run -1 sh pg-role follow
    ZKLOCK_LEADER=db2 ZKLOCK_ID=$name run -1 sh pg-role follow
  done
  not grep -v pg_is_in_recovery calls
  : >calls
  ZKLOCK_PREVIOUS_HOST=web2 sh vip fence
  ZKLOCK_PREVIOUS_HOST=db3 sh pg-role fence
  same "$(xargs <calls)" "web2 db3"
}
