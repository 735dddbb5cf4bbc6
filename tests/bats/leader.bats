#!/usr/bin/env bats
# Elections: terms, hooks, checks, and the manual's examples.
load helpers
load election

@test "a term is on-elect, the command and on-demote, and zklock exits with the command's status" {
  run -3 zklock leader -q -n job --id me --on-elect 'env | grep ^ZKLOCK_ | sort >elect; echo one' \
    --on-demote 'printenv ZKLOCK_REASON' --on-follow 'echo never' -c 'echo two; exit 3'
  same "$output" "$(printf '%s\n' one two \
    "zklock: giving up the leadership of 'job': its command exited with status 3" exited)"
  has "$(xargs <elect)" "ZKLOCK_ID=me ZKLOCK_LEADER=me ZKLOCK_NAME=job ZKLOCK_REASON=elected"
  grep -qx 'ZKLOCK_TOKEN=[0-9][0-9]*' elect
  no_tickets job
}

@test "TERM and INT step down in order with 0, HUP never ends a candidate, and every follower learns who leads" {
  stand a
  eventually noted "a elect elected a"
  for tag in b c d; do
    stand "$tag"
    eventually noted "$tag follow following a"
  done
  kill -HUP "$a" "$b"
  kill -TERM "$a"
  ends "$a" 0
  eventually noted "c follow following b"
  eventually noted "d follow following b"
  kill -INT "$d"
  ends "$d" 0
  kill -INT "$b"
  ends "$b" 0
  eventually noted "c elect elected c"
  same "$(terms)" "a elect elected,a demote signal,b elect elected,b demote signal,c elect elected"
}

@test "HUP goes to a leader's command" {
  start a zklock leader -n job -- "$PYTHON" "$SUPPORT/count_signals.py"
  eventually test -e ready
  kill -HUP "$a"
  eventually lines signals 1
  queued job 1
}

@test "an evicted leader stands again, at the back" {
  stand a
  eventually noted "a elect elected a"
  stand b
  eventually queued job 2
  zklock evict -n job
  eventually noted "a follow following b"
  eventually shows job '[.holders[].id, .waiters[].id] | join(" ")' "b a"
}

@test "a leader whose keeper is killed runs on-demote, and stands again" {
  stand a --session-timeout 10m
  eventually noted "a elect elected a"
  stand b
  eventually queued job 2
  kill -KILL "$(keeper_of "$a")"
  eventually noted "a follow following b"
  eventually noted "b elect elected b"
  same "$(terms)" "a elect elected,a demote killed,b elect elected"
}

@test "a command that has exited is not run again when the keeper is killed during on-demote" {
  start a zklock leader -n job --on-demote 'echo >>demotes; probe log a until=stop' -c 'echo >>runs; exit 3'
  eventually logged a
  kill -KILL "$(keeper_of "$a")"
  eventually lines demotes 2
  touch stop
  ends "$a" 3
  same "$(wc -l <runs)" 1
}

@test "slow hooks never interleave while leadership flaps ten times, and the last hook matches the role" {
  for tag in a b; do
    slow="echo begin %s >>$tag.hooks; probe $tag.log %s for=0.1; echo end %s >>$tag.hooks"
    start "$tag" zklock leader -n job --id "$tag" --on-follow "${slow//%s/follow}" \
      --on-elect "probe log $tag for=0; ${slow//%s/elect}" --on-demote "${slow//%s/demote}; probe log $tag for=0"
  done
  for _ in {1..10}; do
    eventually queued job 2
    zklock evict -n job
  done
  eventually queued job 2
  last_hook_is() { [[ $(tail -n 1 "$(look job "$1[0].id").hooks") == "end $2" ]]; }
  eventually last_hook_is .holders elect
  eventually last_hook_is .waiters follow
  timeline
  for tag in a b; do
    [[ $(xargs <"$tag.hooks") =~ ^(begin\ follow\ end\ follow\ ?|begin\ elect\ end\ elect(\ begin\ demote\ end\ demote\ ?|$))+$ ]]
  done
}

@test "a leader that is cut off for good ends on-demote before its successor starts, and says why" {
  start_relay
  start a zklock leader -z "$RELAY" --session-timeout 5s -n job --on-demote 'probe log a for=0.05; touch demoted' -- probe log a deaf brood
  eventually logged a
  start b zklock leader -n job --on-elect 'test -e demoted' -- probe log b
  eventually queued job 2
  relay silence
  eventually logged b
  took_turns a b
  not grep -q "on-elect hook" b.err
  has "$(<a.err)" "lost the leadership of 'job': ZooKeeper has not confirmed the session"
}

@test "never two holders: an on-demote that outlasts the lease is killed" {
  start_relay
  # Only the first try is under the lock. The next comes a second after the kill, and may run while b leads.
  start a zklock leader -z "$RELAY" --session-timeout 4s -n job \
    --on-demote 'if test -e log; then touch retried; else probe log a deaf brood; fi'
  eventually queued job 1
  start b zklock leader -n job -- probe log b
  eventually queued job 2
  relay silence
  eventually logged b
  eventually test -e retried
  outlives b 0.2
  took_turns a b
  has "$(<a.err)" "the on-demote hook of 'job' was killed, as the lease ran out"
}

@test "a crashed leader that comes back as a standby runs on-follow" {
  start_relay
  stand a -z "$RELAY" --session-timeout 3s
  eventually noted "a elect elected a"
  stand b
  eventually queued job 2
  host_dies "$a"
  eventually noted "b elect elected b"
  stand a
  eventually noted "a follow following b"
}

@test "an on-elect that fails, hangs or is missing ends the term with a message, and the back-off grows" {
  while IFS='|' read -r hook message; do
    rm -f demotes
    start a zklock leader -n job --hook-timeout 0.3 --on-elect "$hook" --on-demote 'printenv ZKLOCK_REASON >>demotes' -- touch ran
    eventually grep -q "backing off for 2s" a.err
    has "$(<a.err)" "the on-elect hook of 'job' $message"
    has "$(<a.err)" "backing off for 1s"
    same "$(head -n 2 demotes | xargs)" "elect-failed elect-failed"
    kill "$a"
    ends "$a" 143
    [[ ! -e ran ]]
  done <<'END'
exit 3|exited with status 3
sleep 60|ran past --hook-timeout (300ms)
no-such-hook|exited with status 127 (command not found)
END
}

@test "a failing or hanging on-demote or on-follow is reported, and on-follow holds nobody up" {
  start a zklock leader -n job --hook-timeout 0.3 --on-demote 'test -e tried || { touch tried; sleep 60; }' --on-follow 'exit 4'
  eventually queued job 1
  start b zklock leader -n job --id b --hook-timeout 0.3 --on-follow 'sleep 60' -- probe log b
  eventually grep -q "the on-follow hook of 'job' ran past" b.err
  refuses 71 "has failed" evict -n job
  eventually grep -q "has succeeded" a.err
  eventually zklock evict -n job --to b
  eventually logged b
  eventually grep -q "the on-follow hook of 'job' exited with status 4" a.err
  has "$(<a.err)" "the on-demote hook of 'job' ran past"
}

@test "what on-elect started ends with the term; what on-demote and on-follow start is left alone" {
  hold first -n job
  start a zklock leader -n job --kill-after 0.2 --on-follow 'probe log follow until=stop &' \
    --on-elect 'probe elect.log elect deaf brood &' --on-demote 'probe log demote until=stop &'
  eventually logged follow
  finish first
  eventually test -s elect.log
  kill "$a"
  ends "$a" 0
  size=$(wc -c <elect.log)
  outlives demote 0.2
  outlives follow 0.2
  touch stop
  same "$(wc -c <elect.log)" "$size"
}

@test "an unhealthy candidate does not stand, and an unhealthy leader steps down" {
  stand a --check 'test -e healthy' --check-interval 50ms
  eventually grep -q "the check of 'job' exited with status 1; not standing" a.err
  no_tickets job
  touch healthy
  eventually noted "a elect elected a"
  rm healthy
  eventually no_tickets job
  same "$(terms)" "a elect elected,a demote unhealthy"
}

@test "a candidate keeps trying to connect, unless --connect-timeout is given" {
  start_relay
  relay silence
  refuses 69 "cannot reach ZooKeeper" leader -z "$RELAY" --connect-timeout 0.3 -n job -- touch ran
  stand a -z "$RELAY"
  eventually grep -q "still trying" a.err
  relay heal
  eventually noted "a elect elected a"
}

# bats test_tags=slow
@test "200 failovers leave the candidates' memory and descriptors flat" {
  stand a
  stand b
  fail_over() {
    for ((count = $1; count <= $2; count++)); do
      eventually elections "$count"
      zklock evict -n job
    done
    eventually elections "$count"
    eventually queued job 2
  }
  elections() { [[ -e hooks && $(grep -c ' elect ' hooks) -ge $1 ]]; }
  processes() { echo "$a" "$b" "$(keeper_of "$a")" "$(keeper_of "$b")"; }
  descriptors() { for pid in $(processes); do ls "/proc/$pid/fd"; done | wc -l; }
  memory() { for pid in $(processes); do cat "/proc/$pid/status"; done | awk '/^RssAnon/ { sum += $2 } END { print sum }'; }
  settled() { [[ $(pgrep -c -P "$(processes | tr ' ' ,)") == 2 ]]; }
  # Until the history of terms is full.
  fail_over 1 110
  eventually settled
  before=$(descriptors) kilobytes=$(memory)
  fail_over 111 310
  no_more_descriptors() { settled && (($(descriptors) <= before)); }
  eventually no_more_descriptors
  # AddressSanitizer keeps what is freed.
  [[ ${ASAN_OPTIONS:-} ]] || (($(memory) <= kilobytes + 64))
}

@test "manual: one daemon runs among three hosts, a rolling restart changes nothing, and systemd is told" {
  own_sandbox --nodes 3
  export ZKLOCK_SESSION_TIMEOUT=30s
  tool scheduler "exec probe log \"\$HOST\""
  role_is() { [[ $(tail -n 1 "listener_$1.out") == "STATUS=$2"* ]]; }
  for host in a b c; do
    listen_as_systemd "listener_$host"
    start "$host" env "HOST=$host" "NOTIFY_SOCKET=$PWD/listener_$host.socket" sh -c "exec $(example man/zklock.1 'leader -n scheduler')"
    eventually role_is "$host" "$([[ $host == a ]] && echo leader || echo 'standby; ')"
    same "$(head -n 1 "listener_$host.out")" READY=1
  done
  for node in 1 2 3; do
    zklock-sandbox --stop "$node"
    eventually queued scheduler 3
    zklock-sandbox --start "$node"
    zklock status -z "$(cut -d, -f"$node" <<<"$ZK_DIRECT")" --connect-timeout 60
  done
  outlives a 1
  took_turns a
  zklock evict -n scheduler
  eventually logged b
  eventually role_is a standby
  eventually role_is b leader
  took_turns a b
}

@test "manual: the address is down on the old host before it is up on the new, after TERM, eviction, a failed check, a cut and KILL" {
  tool vip "[ \$1 = down ] && [ ! -e \$HOST.up ] && exit; probe log \$HOST for=0.05; rm -f \$HOST.up; [ \$1 = down ] || touch \$HOST.up"
  tool healthy "test ! -e \$HOST.sick"
  echo "check-interval = 100ms" >config
  start_relay
  count=0
  for host in a b c d e f; do
    [[ $host == d ]] && servers=$RELAY || servers=$ZK_DIRECT
    start "$host" env "HOST=$host" ZKLOCK_CONFIG=config "ZKLOCK_SERVERS=$servers" ZKLOCK_SESSION_TIMEOUT=6s \
      sh -c "exec $(example man/zklock.1 'vip up')"
    eventually queued vip $((++count))
  done
  only_up() { eventually test -e "$1.up" && same "$(echo ./*.up)" "./$1.up"; }
  only_up a
  kill "$a"
  only_up b
  zklock evict -n vip
  only_up c
  touch c.sick
  only_up d
  relay silence
  only_up e
  kill -KILL "$e"
  only_up f
  took_turns a b c d e f
}

@test "a check or on-follow that passes its time limit goes with all that it started" {
  stand a
  eventually noted "a elect elected a"
  for hook in check on-follow; do
    start b zklock leader -n job --hook-timeout 1 "--$hook" \
      "exec flock alive timeout 99 probe $hook.log b deaf brood"
    eventually grep -q "ran past --hook-timeout" b.err
    [[ -s $hook.log ]]
    eventually flock -n alive true
    kill "$b"
    ends "$b" 0
  done
}

@test "what on-follow leaves when it ends in time outlives the next term, even if the keeper is killed" {
  stand a
  eventually noted "a elect elected a"
  stand b --on-follow 'probe log daemon until=stop >/dev/null 2>&1 &'
  eventually logged daemon
  kill "$a"
  eventually noted "b elect elected b"
  kill -KILL "$(keeper_of "$b")"
  eventually noted "b demote killed"
  outlives daemon 0.2
}

@test "on-demote runs to its end when the leader's whole group gets KILL" {
  # The order in which the keeper hears of it varies.
  for round in {1..10}; do
    start a zklock leader -n job --on-demote "sleep 0.1; touch demoted$round" -- probe log "a$round"
    eventually logged "a$round"
    kill -KILL -- "-$a"
    eventually no_tickets job
    [[ -e demoted$round ]]
  done
}
