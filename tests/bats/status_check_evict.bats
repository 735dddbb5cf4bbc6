#!/usr/bin/env bats
# status, check and evict.
load helpers

@test "manual: status shows every lock, its holder and its queue, and evict frees a hung holder safely" {
  start hung zklock -n backup --note 'weekly full' --kill-after 0.2 -- probe log hung deaf brood
  eventually logged hung
  join next backup
  zk put "$ZKLOCK_ROOT/locks/java/_c_1-lock-0000000000" 10.0.0.7
  run -0 sh -ec "$(example man/zklock.1 'zklock evict -n backup')"
  [[ $output =~ backup\ +holds\ +exclusive\ +[0-9]+s\ .*$(uname -n)\ +$hung\ +$(id -un)\ +probe\ +[0-9]+\ +weekly\ full ]]
  [[ $output =~ backup\ +waits\ #1\ .*next ]]
  [[ $output =~ java\ +holds\ .*10.0.0.7.*\(not\ zklock\) ]]
  ends "$hung" 76
  has "$(<hung.err)" "evicted by $(id -un)@"
  finish next
  took_turns hung next
}

@test "status --json has the promised fields, with null for what is unknown" {
  hold first -n job --id web1
  zk put "$ZKLOCK_ROOT/locks/job/x-0000000009" ""
  token=$(head -n 1 log | cut -d' ' -f3)
  same "$(look job '[.name, .path, .last_run] | tojson')" "[\"job\",\"$ZKLOCK_ROOT/locks/job\",null]"
  same "$(look job '.holders[0] | [.token, .mode, .id, .host, .pid, .user, .program, .note, .slot] | tojson')" \
    "[\"$token\",\"exclusive\",\"web1\",\"$(uname -n)\",$first,\"$(id -un)\",\"probe\",null,null]"
  [[ $(look job '.holders[0].since') =~ ^20[0-9-]{8}T[0-9:.]{12}Z$ ]]
  same "$(look job '.waiters[0] | [.id, .host, .pid, .user, .program] | tojson')" "[null,null,null,null,null]"
  same "$(zklock status --json | jq -c '[.locks[].name]') $(zklock status --names)" '["job"] job'
}

@test "recipe: status tells the version of each caller, which an eviction leaves as it is" {
  version=$(zklock --version | cut -d' ' -f2)
  zk put "$ZKLOCK_ROOT/locks/job/_c_zkl.0123456789abcdef0.x-lock-0000000000" <"$PROJECT/tests/fixtures/v1/ticket.json"
  join next job
  start sick zklock leader -n job --check false
  eventually shows job '.aside | length' 1
  refuses 75 "has been asked to stop" evict -n job -w 0.1
  same "$(look job '[.holders[], .waiters[], .aside[] | .version] | tojson')" "[null,\"$version\",\"$version\"]"
  same "$(sh -c "$(example docs/operations.md .version)" | grep -x 'web1.example.org.*')" "web1.example.org older"
}

@test "reading creates nothing" {
  same "$(zklock status) $(zklock status --json)" 'No lock is held. {"locks":[]}'
  shows job '.holders + .waiters | length' 0
  run -76 zklock check -n job --token 1
  zklock evict -n job
  zk ls / >top
  not grep -x "${ZKLOCK_ROOT#/}" top
}

@test "a holder's time counts from when it got the lock" {
  hold first -n job
  join second job
  arrived=$(look job '.waiters[0].since')
  outlives first 1.1
  finish first
  eventually shows job ".holders[0].since > \"$arrived\"" true
}

@test "status --watch --json prints a line per change, and does not poll" {
  start_relay
  start watcher zklock status -z "$RELAY" --session-timeout 10m --watch --json
  latest_is() { [[ $(tail -n 1 watcher.out | jq -r '[.locks[] | .holders[], .waiters[] | .id] | join(" ")') == "$1" ]]; }
  eventually lines watcher.out 1
  join first job
  eventually latest_is first
  join second job
  eventually latest_is "first second"
  join other lock
  eventually latest_is "first second other"
  sent=$(relay bytes_sent)
  outlives first 1.5
  same "$(relay bytes_sent)" "$sent"
  relay reset
  finish first second other
  eventually latest_is ""
  same "$(uniq -d watcher.out)" ""
}

@test "status --watch follows a lock that is named by its path and has a run record" {
  hold first -n "$ZKLOCK_ROOT-path" --min-interval 1h
  start watcher zklock status --watch --json
  eventually grep -q '"result":"running"' watcher.out
  zk rm "$ZKLOCK_ROOT-path/$(zk ls "$ZKLOCK_ROOT-path")"
  eventually grep -q '"holders":\[\].*"result":"crashed"' watcher.out
}

@test "status --watch ends when its reader does" {
  start reader sh -c 'zklock status --watch | head -n 1'
  ends "$reader" 0
}

@test "escape sequences and invalid UTF-8 corrupt neither the terminal nor the JSON" {
  hold first -n $'a\e[2J' --id $'\xff\n' --note $'\e]0;x\a"\\ \xc2\x9b é'
  zklock status >table
  run -75 zklock -n $'a\e[2J' --nonblock -- true
  echo "$output" >>table
  has "$(<table)" '\x1b]0;x\x07"\ \xc2\x9b é'
  same "$(LC_ALL=C tr -d '[:print:]\né\357\277\275' <table)" ""
  zklock status --json >json
  same "$(LC_ALL=C tr -d '[:print:]' <json)" ""
  same "$(jq -r '.locks[0].holders[0].note' json)" $'\e]0;x\a"\\ \xc2\x9b é'
}

@test "check is 0 for a holder's token only" {
  hold first -n job
  join second job
  zklock check -n job --token "$(look job '.holders[0].token')"
  waiting=$(look job '.waiters[0].token')
  refuses 76 "does not hold 'job': it is held by" check -n job --token "$waiting"
  finish first second
  refuses 76 "it is free" check -n job --token "$waiting"
  refuses 64 "cannot tell what to check" check
}

@test "a bare check inside a command covers all its locks" {
  ZKLOCK_SERVERS=unused.invalid zklock -z "$ZK_DIRECT" -n a -n b -c 'zklock check && zklock check -n b'
  run -76 zklock -n a -n b -c 'ZKLOCK_TOKEN_2=1 zklock check'
}

@test "evicting one of several holders needs --token, and a stale token disturbs nobody" {
  hold reader1 -n job -s
  hold reader2 -n job -s
  refuses 64 "choose one with --token" evict -n job
  token=$(look job '.holders[0].token')
  zklock evict -n job --token "$token"
  ends "$reader1" 76
  refuses 76 "nothing was done" evict -n job --token "$token"
  refuses 76 "nothing was done" evict -n job --token "$token" --force
  finish reader2
}

@test "evict -w gives up on a holder that takes its time, which status shows as stopping" {
  start holder zklock -n job --kill-after 10m -- probe log holder deaf until=stop
  eventually logged holder
  refuses 75 "has been asked to stop" evict -n job -w 0.2
  shows job '.holders[0].stopping' true
  touch stop
  ends "$holder" 76
}

@test "a waiter can be evicted by its token" {
  hold first -n job
  join waiter job
  zklock evict -n job --token "$(look job '.waiters[0].token')"
  ends "$waiter" 76
  finish first
}

@test "another library's ticket goes only with --force, which says what that risks" {
  zk put "$ZKLOCK_ROOT/locks/job/_c_1-lock-0000000000" ""
  refuses 64 "see --force" evict -n job
  refuses 0 "may still be running" evict -n job --force
  no_tickets job
}

@test "every command is 69 without ZooKeeper" {
  reserve_dead_port
  export ZKLOCK_SERVERS=127.0.0.1:$DEAD ZKLOCK_CONNECT_TIMEOUT=0.2
  for command in status "status --watch" "check --token 1" evict "release --token 1" "acquire --max-time 5"; do
    read -ra words <<<"$command"
    refuses 69 "cannot reach ZooKeeper" "${words[@]}" -n job
  done
}
