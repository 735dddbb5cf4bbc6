#!/usr/bin/env bats
# Commands under the hold of an owner, and the recipes for CI that rest on them.
load helpers

# Each as the first process of a container.
CONTAINED=(unshare --pid --fork --kill-child --mount-proc)

own() { zklock acquire -n job --owner me --persist "$@"; }
# step TAG OPTIONS...: its probe ignores TERM, and has a brood.
step() {
  start "$1" "${CONTAINED[@]}" zklock -n job --owner me --id "$1" --kill-after 0.3 "${@:2}" \
    -- probe log "reader-$1" deaf brood "until=$1.stop"
  eventually logged "reader-$1"
}
steps() { shows job '[.holders[].steps[].id] | join(" ")' "$1"; }

# After a contest between steps and a probe that has joined as next.
steps_were_dead_first() {
  eventually logged next
  outlives next 0.2
  finish next
  has "$(timeline)" " next"
}

setup() {
  common_setup
  need_root
}

@test "a step gets the token and the slot of the hold, and its own status; the hold stays" {
  zklock acquire -n job --slots a,b --persist 1h --owner other
  token=$(own 1h --slots a,b)
  run -3 zklock -n job --owner ' me ' --report report -c 'echo $ZKLOCK_NAME $ZKLOCK_TOKEN $ZKLOCK_SLOT; zklock check; exit 3'
  same "$output $(jq -r '.outcome, .token' report | xargs)" "job $token b ran $token"
  zklock -n job --owner me --slots a,b --report report -- true
  same "$(jq -r .slot report)" b
  refuses 64 "on other terms" -n job --owner me --limit 3 -- touch ran
  shows job '.holders[1] | "\(.owner) \(.state) \(.steps)"' "me acquired []"
  for owner in me other; do zklock release -n job --owner "$owner"; done
  nothing_remains
}

@test "never two holders: steps side by side keep the hold for many times D, and it stays after them" {
  own 2s
  step a
  step b
  join next job
  outlives reader-a 7
  touch a.stop
  ends "$a" 0
  outlives reader-b 2.5
  steps b
  same "$(zklock status -n job | awk 'NR > 1 { print $2 }' | xargs)" "holds running waits"
  touch b.stop
  ends "$b" 0
  steps_were_dead_first
  awk '$2 == "reader-b" { last = $1 } $2 == "next" && !first { first = $1 } END { exit !(first - last > 1.9) }' log
}

@test "a step cannot be exclusive under a shared hold" {
  own 1h --shared
  zklock -n job --owner me -- true
  refuses 64 "on other terms" -n job --owner me --exclusive -- touch ran
}

@test "a step may change D, goes on renewing the hold, and itself keeps the old D" {
  token=$(own 1h)
  step a
  same "$(zklock -n job --owner me -- zklock acquire -n job --owner me --persist 2s)" "$token"
  outlives reader-a 4
  zklock -n job --owner me -- true
  (($(date -d "$(look job '.holders[0].expires')" +%s) > EPOCHSECONDS + 3000))
}

@test "never two holders: evict and release stop every step first" {
  for how in "evict -n job" "release -n job --owner me"; do
    rm -f log ./*.stop
    own 1h --force
    step a
    step b
    join next job
    # shellcheck disable=SC2086
    zklock $how
    for pid in "$a" "$b"; do ends "$pid" 76; done
    has "$(<a.err)" "$([[ $how == evict* ]] && echo evicted || echo released) by "
    refuses 76 "has no hold" -n job --owner me -- touch ran
    steps_were_dead_first
  done
  nothing_remains
}

@test "never two holders: a step that is cut off is dead before its hold expires, whatever its session" {
  start_relay
  own 3s
  step a -z "$RELAY" --session-timeout 10m
  join next job
  relay silence
  ends "$a" 76
  steps_were_dead_first
  refuses 76 "has no hold" -n job --owner me -- touch ran
  refuses 76 "had lost it" release -n job --owner me
}

@test "never two holders: a step that is cut off keeps an evicted hold, until it is back and stops" {
  start_relay
  own 1h
  step a -z "$RELAY" --session-timeout 4s
  step b
  join next job
  relay silence
  eventually shows job '.holders[0].state' out-of-touch
  run -64 zklock evict -n job
  has "$output" "its step a (on "
  has "$output" "zklock evict -n job --token $(look job '.holders[0].token') --force"
  ends "$b" 76
  refuses 76 "its hold was evicted by" -n job --owner me -- touch ran
  refuses 76 "has been ended" check -n job --owner me
  refuses 75 "held by" acquire -n job --owner me --persist 1h --nonblock
  outlives reader-a 0.3
  relay heal
  ends "$a" 76
  steps_were_dead_first
}

@test "a step rides out an outage that is longer than its session" {
  start_relay
  own 1h
  step a -z "$RELAY" --session-timeout 4s
  relay silence
  eventually shows job '.holders[0].steps[0].state' out-of-touch
  relay heal
  eventually shows job '.holders[0].state' running
  touch a.stop
  ends "$a" 0
  zklock release -n job --owner me
}

@test "a step whose runner dies expires, while its session lasts and its siblings go on" {
  own 3s
  step a --session-timeout 10m
  step b
  kill -KILL "$a"
  eventually steps b
  zklock release -n job --owner me
  ends "$b" 76
}

@test "release awaits the expiry of a dead step; and evict --force awaits nothing" {
  own 3s
  step a --session-timeout 10m
  kill -KILL "$a"
  zklock release -n job --owner me
  no_nodes '/(locks|receipts)/job/'
  own forever
  step b
  run -0 zklock evict -n job --force
  has "$output" "may still be running"
  ends "$b" 76
  no_tickets job
}

@test "never two holders: neither a delete by hand nor Curator's Revoker moves the lock from under a step" {
  own 1h
  step a
  join next job
  hold=$ZKLOCK_ROOT/locks/job/$(look job '.holders[0].node')
  run -1 zk delete "$hold"
  has "$output" NotEmpty
  zk put "$hold" __REVOKE__
  ends "$a" 76
  steps_were_dead_first
}

@test "a renewal with a shorter D does not cut a step short" {
  token=$(own 1h)
  start_relay
  step a -z "$RELAY"
  relay silence
  same "$(own 200ms)" "$token"
  join next job
  outlives reader-a 1.5
  not logged next
  relay heal
  zklock release -n job --owner me
  steps_were_dead_first
}

@test "a step does not run without a hold: none, another's, one that is awaited, or one that has expired" {
  refuses 76 "cannot run a step of owner 'me' under 'job': it has no hold" -n job --owner me -- touch ran
  zklock acquire -n job --owner other --persist 1h
  start waiting zklock acquire -n job --owner me --persist 300ms
  eventually queued job 2
  refuses 76 "has no hold" -n job --owner me -- touch ran
  zklock release -n job --owner other
  ends "$waiting" 0
  written=$(zk written "$ZKLOCK_ROOT/locks/job/$(tickets job)")
  is_over() { (($(date +%s) > ${written%.*} + 1)); }
  eventually is_over
  refuses 76 "has no hold" -n job --owner me -- touch ran
  refuses 76 "had lost it" release -n job --owner me
  nothing_remains
}

@test "a step may run another, or release its own hold; a plain call inside it is refused" {
  own 1h
  same "$(zklock -n job --owner me -- zklock -n job --owner me -- echo inner)" inner
  run -64 zklock -n job --owner me -- zklock -n job -- touch ran
  has "$output" "would deadlock"
  run -76 zklock -n job --owner me -- zklock release -n job --owner me
  eventually no_nodes '/(locks|receipts)/job/'
}

@test "KILL of a step's front or keeper ends its tree, and leaves the hold at rest" {
  own 1h
  for victim in front keeper; do
    hold "$victim" -n job --owner me
    if [[ $victim == front ]]; then kill -KILL "$front"; else kill -KILL "$(keeper_of "$keeper")"; fi
    eventually shows job '.holders[0].state' acquired
  done
  ends "$keeper" 76
}

@test "options that make no sense for a step are refused" {
  for option in --persist=1h --keep-on-failure --priority=1 --supersede --order=1 --force; do
    refuses 64 "a step runs under the hold that acquire took" -n job --owner me "$option" -- touch ran
  done
  refuses 64 "steps are not recorded" -n job --owner me --once key -- touch ran
  refuses 64 "--owner with several locks" -n job -n other --owner me -- touch ran
  refuses 64 "--owner" -n job --owner '' -- touch ran
  refuses 64 "an --acl without w" -n job --owner me --acl world:anyone:cdra -- touch ran
  no_nodes
}

# recipe MARK: sets LINES to the zklock lines of that recipe. Its programs note the owner, and run until told.
recipe() {
  mapfile -t LINES < <(example docs/recipes.md "$1" | sed -nE 's/^ *(- run: |run: |- )?((exec )?zklock )/\2/p')
  printf '#!/bin/sh\necho "${0#./} $PIPELINE" >>done\n! test -e hang || exec probe log $PIPELINE deaf\n' | tee upload >switch-over
  chmod +x upload switch-over
}
# in_pipeline ID: sets IN to the words that run a line for it.
in_pipeline() { IN=(env "ID=$1" "CI_JOB_ID=$1" "CI_PIPELINE_ID=$1" "PIPELINE=$1" "${CONTAINED[@]}" sh -ec); }
line() {
  in_pipeline "$1"
  "${IN[@]}" "${LINES[$2]}"
}
start_line() {
  in_pipeline "$1"
  start "$1" "${IN[@]}" "${LINES[$2]/ --owner/ --id $1 --owner}"
}

@test "recipe: pipelines take turns, by hand, on GitHub and on GitLab" {
  for mark in '"$ID" -- ./upload' runs-on after_script; do
    rm -f "done"
    recipe "$mark"
    same "${#LINES[@]}" 4
    line one 0
    start_line two 0
    eventually queued deploy 2
    for number in 1 2 3; do line one "$number"; done
    ends "$two" 0
    run -76 line one 2
    for number in 1 2 3; do line two "$number"; done
    same "$(xargs <"done")" "upload one switch-over one upload two switch-over two"
    nothing_remains
  done
}

@test "recipe: nothing is left of a pipeline that is cancelled while it waits, in a step, or between two" {
  recipe runs-on
  touch hang
  line one 0
  for signalled in no yes; do
    start_line two 0
    eventually queued deploy 2
    [[ $signalled == no ]] || kill -INT "$(pgrep -P "$two")"
    line two 3
    eventually not alive "$two"
    queued deploy 1
  done
  line one 3
  nothing_remains
  LINES[1]=${LINES[1]/5s/0.2s}
  for signalled in no yes; do
    line "$signalled" 0
    start_line "$signalled" 1
    eventually logged "$signalled"
    [[ $signalled == no ]] || kill -INT "$(pgrep -P "$yes")"
    line "$signalled" 3
    eventually not alive "${!signalled}"
    nothing_remains
  done
  took_turns no yes
}

@test "recipe: GitLab's jobs share a hold on one runner, and one that is retried too late does nothing" {
  recipe 'stage: .pre'
  line one 0
  run -75 line two 0
  line two 2
  for number in 1 2; do line one "$number"; done
  run -76 line one 1
  for number in 0 1 2; do line two "$number"; done
  same "$(xargs <"done")" "switch-over one switch-over two"
  nothing_remains
}
