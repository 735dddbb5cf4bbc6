#!/usr/bin/env bats
# Nothing waits without an end, or without a word: not for stderr, nor for a server's answers.
load helpers

# Sets $FULL to a descriptor of a pipe that takes no more.
fill_pipe() {
  mkfifo pipe
  exec {FULL}<>pipe
  dd if=/dev/zero of=pipe oflag=nonblock bs=1 2>/dev/null || true
}

@test "a full stderr holds up no command" {
  hold first -n job
  token=$(look job '.holders[0].token')
  fill_pipe
  while read -r expected arguments; do
    start call sh -c "exec zklock $arguments 2>pipe"
    ends "$call" "$expected"
  done <<END
75 -v -w 1 -n job -- true
0 -v -n other -- true
0 -v leader -n other -- true
0 -v status
0 -v check -n job --token $token
76 check -n job --token 1
0 -v release -n job --token 1
64 --frobnicate
0 -v evict -n job
END
  exec {FULL}>&-
}

@test "a stderr whose reader has gone, or that is past the size limit, ends no command" {
  broken() { "$PYTHON" -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
print(subprocess.call(sys.argv[1:], stderr=writer, stdout=subprocess.DEVNULL))' zklock "$@"; }
  same "$(broken -v -n job -c 'exit 3') $(broken -v status) $(broken --frobnicate)" "3 0 64"
  same "$(broken -n job -w soon --report /dev/stderr -- true)" 64
  head -c 2000 /dev/zero >long
  run -3 sh -c 'ulimit -f 1; exec zklock -v -n job -c "exit 3" 2>>long'
}

@test "a server that demands authentication gets 77 at once from every command" {
  own_sandbox --set enforce.auth.enabled=true --set enforce.auth.schemes=digest
  for arguments in status 'status --watch' 'check --token 1' evict 'release --token 1' leader 'acquire --max-time 1' '-c true'; do
    read -ra words <<<"$arguments"
    start call zklock -n job --connect-timeout 1h "${words[@]}"
    ends "$call" 77
    has "$(<call.err)" "demands authentication"
  done
  echo me:secret >auth
  zklock -n job --auth-file auth -- true
}

@test "every result code ends a call, with the status of its kind" {
  while read -r expected codes; do
    for code in $codes; do
      start_mock error "$code"
      echo "code $code"
      refuses "$expected" "cannot " -z "$MOCK" --connect-timeout 0.4 -n job -- touch ran
      refuses "$expected" "cannot " -z "$MOCK" --connect-timeout 0.4 status
      kill "$mock_pid"
    done
  done <<'END'
77 -102 -115 -124
69 -2 -4 -7 -12 -13 -14 -112 -118 -119 -122 -127
78 -1 -3 -5 -6 -8 -103 -108 -111 -114 -120 -125 -999
END
}

@test "a server that answers and answers, but lets nothing get done, is left with 69" {
  for code in -101 -110; do
    start_mock error "$code"
    start call zklock -z "$MOCK" -n job -- touch ran
    ends "$call" 69
    has "$(<call.err)" "writes have failed"
  done
  start_mock fickle -101
  start call zklock -z "$MOCK" -n job -- touch ran
  start_mock fickle 0
  start errand zklock -z "$MOCK" status
  ends "$call" 69
  ends "$errand" 69
  has "$(<call.err)" "connections in a row"
  has "$(<errand.err)" "connections in a row"
}

@test "a quota is named" {
  own_sandbox --set enforceQuota=true
  zk put "$ZKLOCK_ROOT" ""
  # It must be used up already: creates that arrive together are all checked against the count before the first.
  zk put "/zookeeper/quota$ZKLOCK_ROOT/zookeeper_limits" "count=-1,bytes=-1=;byteHardLimit=-1;countHardLimit=1"
  zk put "/zookeeper/quota$ZKLOCK_ROOT/zookeeper_stats" "count=1,bytes=0"
  refuses 78 "a quota" -n job -- touch ran
}

@test "candidates whose handshakes alone get through make way, and come back" {
  start_relay
  for tag in a b; do
    start "$tag" zklock leader -z "$RELAY" --session-timeout 3s -n job --id "$tag"
    eventually shows job "any(.holders[], .waiters[]; .id == \"$tag\")" true
  done
  join next job
  relay jilt
  finish next
  stood_twice() { (($(grep -c "backing off" b.err) >= 2)); }
  eventually stood_twice
  relay heal
  eventually queued job 2
}

@test "status --watch with over 1 MB of watches goes on after a reset" {
  own_sandbox
  zk fill "$ZKLOCK_ROOT/locks" 2500
  start_relay
  start watcher zklock status -z "$RELAY" --watch --json
  eventually lines watcher.out 1
  relay reset
  hold first -n job
  eventually grep -q '"name":"job"' watcher.out
}

@test "a wait for a lock that an ancestor holds says so, and goes on" {
  start shell bash -c 'zklock acquire -n job --pid $$ >token; zklock -n job -- touch ran; true'
  eventually grep -q "waiting for 'job', which process $shell holds.*release it first" shell.err
  zklock release -n job --token "$(<token)"
  ends "$shell" 0
  same "$(wc -l <shell.err) $(ls ran)" "1 ran"
  run -75 zklock -n job -- env -u ZKLOCK_HELD zklock -n job -w 3 -- true
  has "$output" "take it only once"
}

@test "a flock line that finds its lock busy names --nonblock, and goes on; other waits are silent" {
  lock=$ZKLOCK_ROOT/x.lock
  hold first -n "$lock" -n job
  join plain job
  join quiet "$lock" -q
  join timed "$lock" -w 1h
  start line zklock -n "$lock" -c 'touch ran'
  eventually grep -q "looks like a local file.*--nonblock" line.err
  finish first plain quiet timed
  ends "$line" 0
  same "$(wc -l <line.err) $(ls ran) $(cat plain.err quiet.err timed.err)" "1 ran "
}

@test "evict says when the holder has not answered, and how long that can last" {
  start_relay
  hold first -z "$RELAY" -n job --session-timeout 9s
  host_dies "$first"
  refuses 0 "has not answered yet" evict -n job
  has "$(<refusal.txt)" "session timeout, 9s"
  no_tickets job
}

@test "a sandbox turns away the 61st connection of a host, as a real server does, and the message names the limit" {
  own_sandbox
  start crowd "$PYTHON" -uc 'import os, time
from kazoo.client import KazooClient
clients = [KazooClient(os.environ["ZK_DIRECT"], timeout=60) for _ in range(60)]
for client in clients: client.start(60)
print("full")
time.sleep(300)'
  eventually test -s crowd.out
  refuses 69 maxClientCnxns -n job --connect-timeout 2 -- touch ran
  refuses 69 maxClientCnxns status --connect-timeout 2
}

@test "a holder that is PID 1 of another container with our host name is not taken for an ancestor" {
  container=(unshare --map-root-user --pid --fork --kill-child --mount-proc)
  need "user namespaces" "${container[@]}" true
  start holder "${container[@]}" zklock -n job -- probe log holder until=holder.stop
  eventually logged holder
  run -75 "${container[@]}" sh -c 'zklock -n job -w 2 -E 75 -- true; exit $?'
  same "$output" ""
}
