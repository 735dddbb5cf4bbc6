#!/usr/bin/env bats
# Text that is legal, but that nobody is likely to have meant: it is refused, or read as it was meant.
load helpers

@test "a root or chroot with an odd character is refused, before any connection" {
  start_relay
  for odd in ' ; shared' ' # shared' ';a=b' '?a=b' '/$TEAM' '/${TEAM}' /%i '/{{team}}' '/<team>' '"' ,/b $'\xc2\xa0' $'\xe2\x80\x8b' $'\xe2\x80\x9d' –a; do
    refuses 64 "the path has" -z "$RELAY" --root "/a$odd" -n job -- touch ran
    ZKLOCK_ROOT=/a$odd refuses 78 "end it with a slash" -z "$RELAY" status
    [[ $odd == ,* ]] || refuses 64 "in the chroot, the path has" -z "$RELAY/a$odd" -n job -- touch ran
  done
  refuses 64 "in the chroot, the path has ';'" -z "$RELAY/;serviceDiscoveryMode=zooKeeper" -n job -- touch ran
  same "$(relay saw job)" False
  zklock --root "$ZKLOCK_ROOT/équipe_1.a-b:c=d+e~" -n job -- true
}

@test "such a path is reached by the spelling in the message, from a flag, a file and a nested call" {
  zk put "$ZKLOCK_ROOT/a ; shared/locks/job/other-lock-0000000000" other
  refuses 64 "the path has a space" --root "$ZKLOCK_ROOT/a ; shared" -n job -- touch ran
  spelling=$(sed 's/.*with a slash: //' refusal.txt)
  run -75 sh -c "zklock --root $spelling -n job --nonblock -- true"
  run -75 sh -c "zklock -z $ZK_DIRECT$spelling --root / -n other -- zklock -n job --nonblock -- true"
  echo "root = $spelling" >config
  run -75 env -u ZKLOCK_ROOT zklock --config config -n job --nonblock -- true
}

@test "a name or key with something stray at an end is another lock or key only after an equals sign" {
  hold first -n job
  for name in 'job ' ' job' $'job\r' $'job\n' $'\xef\xbb\xbfjob' $'job\xc2\xa0' '"job"' "'job'" $'\xe2\x80\x9cjob\xe2\x80\x9d' =job \
    '$JOB' '${JOB}' '$(JOB)'; do
    refuses 64 "if it is meant, write --name=NAME" -n "$name" --nonblock -- touch ran
    refuses 64 "if it is meant, write --once=KEY" -n other --once "$name" -- touch ran
    same "$(zklock --name="$name" --once="$name" --nonblock -c 'printf %s. "$ZKLOCK_NAME"')" "$name."
  done
  refuses 64 "a carriage return at its end" forget -n job --once $'v1\r'
}

@test "slots are not read out of quotes or JSON, and a list without commas gets a hint" {
  for list in '"a,b"' '["a","b"]'; do refuses 64 "around it" -n job --slots "$list" -- touch ran; done
  has "$(zklock -n job --slots 'a b c' -- true 2>&1)" "is one slot; put commas between several"
  same "$(zklock -n job --slots $' Pixel 7,b\r' -- printenv ZKLOCK_SLOT 2>&1)" "Pixel 7"
}

@test "a short option takes no equals sign, and a long one no single dash" {
  for word in -n=x -qn=x; do refuses 64 "write -n NAME, or --name==NAME" "$word" -- touch ran; done
  refuses 64 "write -c STRING" -n job '-c=touch ran'
  for word in -nonblock -nb -name=other -shared -config=file; do
    refuses 64 "two dashes; write -${word%=*}" -n job "$word" -- touch ran
  done
  same "$(zklock -nx --note -force -- printenv ZKLOCK_NAME) $(zklock -n job -- echo -nb)" "x -nb"
}

@test "an option may be repeated only with the same value" {
  refuses 64 "--slot twice" -n job --slots a,b --slot a --slot b -- touch ran
  refuses 64 "--check twice" leader -n job --check false --check true -- touch ran
  refuses 64 "--wait twice" -n job -w 5 --timeout=6 -- touch ran
  refuses 64 "--servers twice" status -z "$ZK_DIRECT" -z "$ZK_DIRECT/other"
  refuses 64 "--tls with --no-tls" --tls --no-tls status
  no_nodes
  zklock -n job -n other -w 5 --wait=5 -q -q --no-tls --no-tls -- true
}

@test "1M is refused in every duration, and a bare 30000 where other clients count milliseconds" {
  for option in --min-interval --wait --max-time --kill-after --persist --session-timeout --connect-timeout; do
    refuses 64 "it is ambiguous" -n job "$option" 1M -- touch ran
  done
  refuses 64 "it is ambiguous" leader -n job --hook-timeout 2M -- touch ran
  refuses 64 "it is ambiguous" check -n job --succeeded-within 1M
  for option in --session-timeout --connect-timeout; do
    refuses 64 "write 30000ms for milliseconds, or 30000s" -n job "$option" 30000 -- touch ran
  done
  ZKLOCK_SESSION_TIMEOUT=1000 refuses 78 "it is ambiguous" status
  prints_nothing zklock -n job --session-timeout 30000ms --connect-timeout 999 -w 3600 --max-time 1H30M -- true
}

@test "a session timeout that was set and not granted gets one line" {
  own_sandbox --set maxSessionTimeout=20000 --set minSessionTimeout=4000
  unset ZKLOCK_SESSION_TIMEOUT
  same "$(zklock -n job --session-timeout 1h -- zklock -n inner -- true 2>&1)" \
    "zklock: ZooKeeper grants a session timeout of 20s, not 1h; ask for that, or change the servers' maxSessionTimeout"
  has "$(ZKLOCK_SESSION_TIMEOUT=1s zklock -n job -- true 2>&1)" "of 4s, not 1s; ask for that, or change the servers' minSessionTimeout"
  same "$(zklock -n job -- zklock -n inner -- true 2>&1)$(zklock -q -n job --session-timeout 1h -- true 2>&1)" ""
  start a zklock leader -n job --session-timeout 1h --on-elect 'echo >>terms; false'
  eventually lines terms 2
  same "$(grep -c grants a.err)" 1
}

@test "a port or a garbled address is not taken for a host" {
  for list in 2181 "$ZK_DIRECT,2181" 127.1 127.0.0.010 127.0.0.256; do
    refuses 64 "is neither a name nor an address" -z "$list" -n job -- touch ran
  done
}

@test "a signal is named as kill -l does" {
  for name in RTMIN+3 SIGRTMIN+3 rtmin RTMAX-1 RTMAX IO; do
    hold "as_$((++count))" -n job --stop-signal "$name"
    kill "$!"
    ends "$!" $((128 + $(kill -l "$name")))
  done
  refuses 64 "it is no signal" -n job --stop-signal RTMIN+40 -- touch ran
}

@test "a kernel that does not list children is named as the cause" {
  need "user namespaces" unshare --map-root-user --mount true
  mkdir thread
  touch thread/status
  run -71 unshare --map-root-user --mount sh -c 'mount --bind thread /proc/$$/task/$$ && exec zklock -n job -- touch ran'
  has "$output" "built without CONFIG_PROC_CHILDREN"
}
