#!/usr/bin/env bats
# --persist and --keep-on-failure, with a command or a leader.
load helpers
load guarantee

state_is() { shows "$1" '[.holders[].state] | join(" ")' "$2"; }

launch() {
  start FRONT zklock --persist "$PERSIST" "$@"
}

@test "persist: the connection goes silent, and the tree is dead before the hold expires" {
  start_relay
  PERSIST=4s with_each_command 2s cut_off
}

@test "persist: KILL of either process, and evict, free the lock at once" {
  start_relay
  for fault in kill_front kill_keeper evict; do PERSIST=forever with_each_command 10m "$fault"; done
  eventually nothing_remains
}

@test "persist: a run of any kind passes on its status, and leaves nothing" {
  run -3 zklock -n job --persist 1h -c 'exit 3'
  same "$output" ""
  zklock -n job -n other --persist ' Forever ' --shared -- zklock check
  same "$(zklock -n job --persist 1h --slots a,b -- printenv ZKLOCK_SLOT)" a
  zklock -n job --persist 1h --once v1 --keep-on-failure -- true
  zklock -n job --persist 1h --once v1 --keep-on-failure -- touch ran
  [[ ! -e ran ]]
  nothing_remains
}

@test "persist: a lone caller gets the first slot, also the first time that any is taken" {
  zklock -n job -- true
  same "$(zklock -n job --persist 1h --slots a,b -- printenv ZKLOCK_SLOT)" a
}

@test "recipe: a long job runs on with its token while the whole ensemble is down, and no waiter starts" {
  own_sandbox
  ZKLOCK_SESSION_TIMEOUT=2s
  tool reindex 'exec probe log holder until=holder.stop'
  start holder sh -c "exec $(example docs/recipes.md '-n reindex')"
  eventually logged holder
  token=$(look reindex '.holders[0].token')
  join next reindex
  zklock-sandbox --stop 1
  outlives holder 9
  zklock-sandbox --start 1
  eventually state_is reindex running
  zklock check -n reindex --token "$token"
  finish holder
  passes_on_cleanly
  same "$(<holder.err)" ""
}

@test "persist: a holder whose session has expired is out of touch, keeps the lock, and comes back" {
  start_relay
  hold holder -z "$RELAY" -n job --session-timeout 2s --persist 1h --id far
  token=$(look job '.holders[0].token')
  start watcher zklock status --watch --json
  eventually grep -q '"running"' watcher.out
  join next job
  relay silence
  eventually grep -q '"out-of-touch"' watcher.out
  refuses 75 "zklock evict -n job --token $token --force" -n job --nonblock -- touch ran
  refuses 64 "its command may still be running" evict -n job
  refuses 64 "not from zklock acquire" release -n job --token "$token"
  relay heal
  back() { tail -n 1 watcher.out | grep -q '"running"'; }
  eventually back
  zklock evict -n job --token "$token"
  ends "$holder" 76
  passes_on_cleanly
}

@test "persist: evict stops waiting when the keeper that it has asked goes out of touch" {
  start_relay
  hold holder -z "$RELAY" -n job --session-timeout 6s --persist forever
  relay silence
  run -64 zklock evict -n job
  has "$output" --force
  relay heal
  ends "$holder" 76
  no_tickets job
}

@test "persist: a waiter whose host dies blocks nobody beyond its session, even with a lock of its call in hand" {
  start_relay
  hold holder -n b
  start dead zklock -z "$RELAY" -n a -n b --session-timeout 2s --persist forever -- touch ran
  eventually queued b 2
  join next b
  host_dies "$dead"
  finish holder next
  zklock -n a -- true
  [[ ! -e ran ]]
  eventually nothing_remains
}

@test "persist: a waiter that gives up, is signalled or is killed leaves nothing" {
  hold holder -n job
  refuses 75 "held by" -n job --persist forever -w 0.2 -- touch ran
  for signal in TERM KILL; do
    join waiter job --persist forever
    kill "-$signal" "$waiter"
    eventually not alive "$waiter"
    eventually lonely
  done
  join waiter job --persist forever
  kill -KILL "$(keeper_of "$waiter")"
  ends "$waiter" 71
  lonely
}
# Not by status, which would delete a dead waiter's ticket itself.
lonely() { (($(tickets job | wc -l) == 1)); }

@test "persist: a waiter whose session expires queues again, with one ticket" {
  start_relay
  hold holder -n job
  join next job -z "$RELAY" --session-timeout 2s --persist forever -v
  old=$(tickets job | tail -n 1)
  relay silence
  eventually no_nodes /companions/
  relay heal
  requeued() { [[ $(tickets job | sed 1d) == _c_* && $(tickets job) != *"$old"* ]]; }
  eventually requeued
  finish holder
  passes_on_cleanly
  nothing_remains
}

@test "persist: lost replies to the mark and to the release cost nothing" {
  start_relay
  relay lose reply multi
  hold holder -z "$RELAY" -n job --slots a,b --persist forever
  same "$(relay losses) $(look job '.holders[].slot')" "1 a"
  relay lose reply multi
  finish holder
  same "$(relay losses) $(<holder.err)" "2 "
  nothing_remains
}

@test "persist: a release that cannot be made says until when the lock is held, and its advice works" {
  start_relay
  hold holder -z "$RELAY" -n "it's" --session-timeout 2s --persist 1h
  relay silence
  finish holder
  has "$(<holder.err)" "it stays held until it expires, in up to 1h"
  # Until its session has expired, the release that the relay holds back could still take effect.
  eventually state_is "it's" out-of-touch
  relay reset
  relay heal
  sh -c "$(sed 's/.*run: //' holder.err)"
  zklock -n "it's" --nonblock -- true
}

@test "recipe: a rollout halts at a failure, and at a crashed host, until an operator evicts" {
  start_relay
  # shellcheck disable=SC2034 # it is exported already
  ZKLOCK_SESSION_TIMEOUT=3s
  tool upgrade 'test -z "$BAD" && exec probe log "$TAG" "until=$TAG.stop"'
  upgrade=$(example docs/recipes.md '-n rollout --keep')
  run -1 env BAD=1 sh -c "$upgrade"
  has "$output" "keeping lock 'rollout'"
  start holder env TAG=holder "ZKLOCK_SERVERS=$RELAY" sh -c "exec $upgrade"
  eventually queued rollout 2
  start next env TAG=next sh -c "$upgrade"
  eventually queued rollout 3
  same "$(look rollout '.holders[] | .state + " " + .expires')" "failed never"
  refuses 64 "not from zklock acquire" release -n rollout --token "$(look rollout '.holders[0].token')"
  [[ ! -e log ]]
  has "$(sh -ec "$(example docs/recipes.md 'status -n rollout')")" failed
  eventually logged holder
  host_dies "$holder"
  eventually state_is rollout out-of-touch
  refuses 75 "out-of-touch) until further notice" -n rollout -w 0.5 -- touch ran
  not logged next
  zklock evict -n rollout --force
  passes_on_cleanly
  nothing_remains
}

@test "keep-on-failure: all but a known success keeps the lock" {
  kept() {
    eventually state_is job failed
    zklock evict -n job
  }
  run -124 zklock -n job --keep-on-failure --max-time 0.1 -- sleep 60
  kept
  run -127 zklock -n job --keep-on-failure -- no-such-command
  kept
  start job zklock -n job --keep-on-failure -c 'trap "exit 0" TERM; touch began; sleep 60 & wait'
  eventually test -e began
  kill "$job"
  ends "$job" 0
  kept
  for fault in kill_front kill_keeper; do
    hold "$fault" -n job --keep-on-failure
    FRONT=${!fault} "$fault"
    kept
  done
  run -1 zklock -n job --keep-on-failure --persist 2s --session-timeout 2s -- false
  zklock -n job --keep-on-failure -- true
  nothing_remains
}

@test "keep-on-failure: a leader keeps the lock after a failed term, and not after stepping down" {
  start first zklock leader -n job --keep-on-failure -- probe log first
  eventually logged first
  kill "$first"
  ends "$first" 143
  no_tickets job
  run -3 zklock leader -n job --keep-on-failure -c 'exit 3'
  state_is job failed
  start next zklock leader -n job --keep-on-failure --on-demote false
  eventually queued job 2
  zklock evict -n job
  eventually state_is job running
  kill "$next"
  ends "$next" 71
  state_is job failed
}

@test "persist: the renewals of a holder that is in touch cost its waiter no requests" {
  start_relay
  hold holder -n job --persist 10s
  join next job -z "$RELAY" --session-timeout 10m
  outlives holder 1.5
  sent=$(relay bytes_sent)
  outlives holder 1.5
  same "$(relay bytes_sent)" "$sent"
  finish holder next
}

@test "persist: options that make no sense are refused, and change nothing" {
  refuses 64 "lower --session-timeout" -n job --persist 5s -- touch ran
  refuses 64 "lower --session-timeout" leader -n job --persist 5s
  refuses 64 "or give forever" -n job --persist always -- touch ran
  refuses 64 "more than zero" acquire -n job --persist 0
  refuses 64 "a step runs under the hold" -n job --persist 1h --owner me -- touch ran
  refuses 64 "it is only for" acquire -n job --persist 1h --keep-on-failure
  refuses 64 "--persist with --pid" acquire -n job --persist 1h --pid $$
  refuses 64 "--persist with --max-time" acquire -n job --persist 1h --max-time 1m
  refuses 64 "--owner without --persist" acquire -n job --owner me --pid $$
  refuses 64 "it is empty" acquire -n job --persist 1h --owner ' '
  refuses 64 "shorten it to 255" acquire -n job --persist 1h --owner "$(printf %0256d 1)"
  refuses 64 "--owner with --token" release -n job --owner me --token 1
  refuses 64 "name it with -n" check --owner me
  refuses 64 "--compat with --persist" leader -n job --compat curator-latch --persist 1h
  refuses 64 "--compat with --keep-on-failure" -n job --compat curator-latch --keep-on-failure -- touch ran
  refuses 64 "--slot alone" -n job --slot a -- touch ran
  refuses 64 "one of the names" -n job --slots a,b --slot c -- touch ran
  refuses 64 "from 1 to 2" -n job --limit 2 --slot 3 -- touch ran
  no_nodes
}

@test "persist: a job lives although the server grants a longer session than the hold lasts" {
  own_sandbox --set minSessionTimeout=40000 --set maxSessionTimeout=60000
  hold holder -n job --session-timeout 2s --persist 2s
  outlives holder 5
  finish holder
}

@test "persist: an outer zklock that kills an inner one leaves its hold for as long as the manual says" {
  run -124 zklock -n outer --max-time 1 --kill-after 0.2 -- zklock -n job --session-timeout 2s --persist 1h -- flock alive probe log inner deaf
  flock -n alive true
  eventually state_is job out-of-touch
  refuses 75 "--force" -n job --nonblock -- touch ran
  grep -q 'its own lock then stays held for .*T.*, or for the .*D.* of .*persist' "$PROJECT/man/zklock.1"
}

@test "--report has the whole of a long reason" {
  note=$(printf '\001%.0s' {1..1024})
  zklock acquire -n job --persist 1h --owner me --note "$note"
  refuses 75 "run: zklock release -n job --owner me" -n job --nonblock --report report -- touch ran
  same "zklock: $(jq -r .reason report)" "$(<refusal.txt)"
}
