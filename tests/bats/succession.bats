#!/usr/bin/env bats
# Who leads next, when a candidate counts as healthy, and how its role is told.
load helpers
load election

@test "the highest priority takes a free lead, ties go by arrival, and no leader is unseated" {
  enter a
  enter b --priority -1
  enter c --priority 1
  enter d --priority 5
  enter e --priority 1
  same "$(look job '[.holders[], .waiters[] | .priority, .ready] | tojson')" "[0,true,-1,false,1,false,5,false,1,false]"
  count=5
  for tag in a d c e b; do
    eventually leads "$tag"
    eventually queued job $((count--))
    kill "${!tag}"
  done
  same "$(leaders)" "a d c e b"
}

@test "nobody follows a candidate that only passes up its turn" {
  for tag in a b c; do enter "$tag"; done
  enter d --priority 1
  kill "$a"
  for tag in b c; do eventually noted "$tag follow following d"; done
  not grep -E 'following [bc]' hooks
}

@test "an evicted leader is not put back by its priority, unless it is alone" {
  enter a --priority 9 --session-timeout 10m
  zklock evict -n job
  eventually leads a
  for tag in b c; do enter "$tag"; done
  zklock evict -n job
  eventually leads b
  eventually queued job 3
  zklock evict -n job
  eventually leads a
  same "$(leaders)" "a a b a"
}

@test "evict --to overrides priorities, and returns when on-elect has succeeded" {
  enter a
  enter b --priority 9
  enter c --persist 1h --on-elect 'probe log c until=go'
  start evict zklock evict -n job --to c
  eventually logged c
  refuses 76 "not ready yet" check -n job --id c
  has "$(zklock status)" starting
  refuses 75 "not ready after" evict -n job --to c -w 0.1
  alive "$evict"
  touch go
  ends "$evict" 0
  leads c
  same "$(terms)$(<evict.err)" "a elect elected,a demote evicted"
  token=$(look job '.holders[0].token')
  zklock evict -n job --to c
  same "$(look job '.holders[0].token')" "$token"
}

@test "evict --to changes nothing, and says why, if its heir cannot lead" {
  refuses 76 "no candidate with that id" evict -n job --to b
  enter a
  stand sick --check 'exit 3'
  eventually shows job '.aside | length' 1
  join plain job
  enter b
  before=$(look job tojson)
  refuses 76 "no candidate with that id" evict -n job --to nobody
  refuses 76 "not standing (unhealthy: the check exited with status 3)" evict -n job --to sick
  for id in plain b; do refuses 64 "cannot give way" evict -n job --to "$id"; done
  same "$(look job tojson)" "$before"
}

@test "evict --to fails if on-elect does, and another leads" {
  enter a
  enter b --on-elect false
  enter c
  refuses 76 "has left, failed" evict -n job --to b
  eventually not shows job '.holders[0].id' b
  eventually shows job '.holders[0].ready' true
}

@test "evict --to goes through although the reply to its choice is lost" {
  start_relay
  for tag in a b c; do enter "$tag"; done
  relay lose reply multi
  zklock evict -z "$RELAY" -n job --to c
  same "$(leaders) $(relay losses)" "a c 1"
}

@test "check --id says yes only from the end of on-elect to the start of stepping down" {
  refuses 76 "nobody does" check -n job --id a
  enter a --on-demote 'probe log a until=stop'
  enter b
  leads a
  refuses 76 "it is held by a" check -n job --id b
  kill "$a"
  eventually logged a
  eventually not leads a
  same "$(look job '[.holders[].id, .holders[].ready] | tojson')" '["a",false]'
  hold plain -n other --id plain
  refuses 76 "not as a leader" check -n other --id plain
  same "$(look other '[.holders[0].ready, .holders[0].priority] | tojson')" "[null,null]"
  echo "id = from-file" >config
  ZKLOCK_CONFIG=config zklock -n third -- zklock check
}

# Each run of the check takes its status from the next line of the file "script", and waits until there is one.
scripted() {
  tool scripted 'echo >>checks; until word=$(sed -n "$(wc -l <checks)p" script | grep .); do sleep 0.02; done
exit $word'
  : >script
  stand a --check scripted --check-interval 10ms "$@"
}
results() {
  printf '%s\n' "$@" >>script
  eventually lines checks $(($(wc -l <script) + 1))
}

@test "--check-fall and --check-rise count results in a row" {
  scripted --check-fall 3 --check-rise 2 --hook-timeout 10m
  results 0 1 0
  eventually shows job '.aside[0].reason' "unhealthy: the check exited with status 1"
  no_tickets job
  results 0
  eventually leads a
  results 1 1 0 1 1
  leads a
  has "$(<a.err)" "exited with status 1 (failure 2 of 3)"
  results 1
  same "$(terms)" "a elect elected,a demote unhealthy"
  results 0
  eventually shows job '.aside[0].reason' "unhealthy: the check has yet to pass 2 times in a row"
  results 0
  eventually leads a
  eventually shows job .aside '[]'
  # The check that is waiting is killed with the term, so the first of these goes unread.
  zklock evict -n job
  results 1 0
  eventually leads a
}

@test "a candidate whose first check hangs is listed" {
  scripted --hook-timeout 10m
  eventually shows job '.aside[0].reason' "unhealthy: the check has yet to pass"
  results 0
  eventually leads a
}

@test "--check-timeout limits the check alone" {
  stand a --check 'test -e passes || sleep 60' --check-timeout 0.5 --check-interval 10ms --check-fall 1000 --on-elect 'sleep 1'
  eventually shows job '.aside[0].reason' "unhealthy: the check ran past --check-timeout (500ms)"
  touch passes
  eventually leads a
}

@test "status lists those that stand aside, and --watch sees them come and go" {
  start watch zklock status --watch --json
  eventually lines watch.out 1
  last_shows() { [[ $(tail -n 1 watch.out | jq -c '[.locks[].aside[] | .id, .priority, .reason]') == "$1" ]]; }
  stand a --check 'exit 2' --priority 3
  eventually last_shows '["a",3,"unhealthy: the check exited with status 2"]'
  [[ $(zklock status) =~ job\ +aside\ +priority\ 3\ .*unhealthy:\ the\ check ]]
  kill "$a"
  eventually last_shows '[]'
  stand b --on-elect 'exit 5'
  eventually last_shows '["b",0,"backing off: on-elect exited with status 5"]'
}

@test "each change of role is one line on stderr, unless -q" {
  enter a -q --on-demote false
  enter b --fence true
  eventually lines b.err 1
  kill "$a"
  eventually leads b
  kill "$b"
  ends "$b" 0
  same "$(sed "s/^zklock: election 'job': //; s/ (.*)//" b.err | paste -sd,)" \
    "standby; a leads,fencing a,elected; running on-elect,leader,stepping down"
  not grep election a.err
}

@test "a failed on-follow is tried again until it succeeds, and afresh for the next leader" {
  enter a
  enter b
  enter c --on-follow 'echo $ZKLOCK_LEADER >>follows; test $(wc -l <follows) = 3'
  eventually lines follows 3
  kill "$a"
  eventually lines follows 5
  same "$(head -n 5 follows | xargs)" "a a a b b"
  same "$(grep -om 3 'again in .*' c.err | xargs)" "again in 1s again in 2s again in 1s"
}

@test "a candidate that may not write to its ticket is followed all the same" {
  zk put "$ZKLOCK_ROOT/locks/job/keep" ''
  stand a --acl world:anyone:cdr
  eventually queued job 1
  stand b
  eventually noted "b follow following a"
}

@test "options of an election that make no sense are refused" {
  for key in fall rise timeout; do refuses 64 "without --check" leader -n job "--check-$key" 2 -- touch ran; done
  refuses 64 "from 1 to 1000" leader -n job --check true --check-fall 0 -- touch ran
  refuses 64 "whole number" leader -n job --priority high -- touch ran
  refuses 64 "cannot use --priority with" leader -n job --priority 1 --compat curator-latch -- touch ran
  refuses 64 "it is empty" leader -n job --fence '' -- touch ran
  for signal in 0 NOPE 99; do refuses 64 "no signal" -n job --stop-signal "$signal" -- touch ran; done
  refuses 64 "cannot end a command" -n job --stop-signal STOP -- touch ran
  refuses 64 "without a command" leader -n job --stop-signal INT
  refuses 64 "leave --token out" evict -n job --to a --token 1
  refuses 64 "one thing at a time" check -n job --id a --token 1
  no_nodes
}
