#!/usr/bin/env bats
# acquire and release.
load helpers

@test "acquire holds until release, keeps none of the caller's descriptors, and release can be repeated" {
  token=$(zklock acquire -n job --pid $$ 2>&1 7>&1)
  zklock check -n job --token "$token"
  join next job
  zklock release -n job --token "$token"
  eventually logged next
  refuses 0 "does not hold 'job'; nothing was done" release -n job --token "$token"
  finish next
  no_nodes /receipts/job/
}

@test "killing the shell that acquired frees the lock, and its stale release disturbs nobody" {
  start shell bash -c 'zklock acquire -n job --session-timeout 10m --pid $$ >token; sleep 60'
  eventually test -s token
  join next job
  kill -KILL -- "-$shell"
  eventually logged next
  zklock release -n job --token "$(<token)"
  finish next
}

@test "release is 76 if the lock was lost meanwhile: to --max-time, eviction, TERM or a cut" {
  lost() {
    eventually no_tickets job
    refuses 76 "it is free" check -n job --token "$1"
    refuses 76 "had lost it already" release -n job --token "$1"
  }
  lost "$(zklock acquire -n job --max-time 0.2)"
  token=$(zklock acquire -n job --max-time 60)
  zklock evict -n job
  lost "$token"
  token=$(zklock acquire -n job --max-time 60 --note "$ZKLOCK_ROOT")
  kill "$(pgrep -f -- "--note $ZKLOCK_ROOT\$")"
  lost "$token"
  start_relay
  token=$(zklock acquire -z "$RELAY" --session-timeout 2s -n job --max-time 60)
  relay silence
  lost "$token"
}

@test "release never touches a holder that acquire did not leave" {
  hold first -n job
  refuses 64 "not from zklock acquire" release -n job --token "$(look job '.holders[0].token')"
  finish first
}

@test "acquire refuses a hold with no end, and leaves nothing when it is busy or cannot print its token" {
  refuses 64 "add --pid" acquire -n job
  refuses 64 "for --pid" acquire -n job --pid 2147483647
  refuses 64 "without --token" release -n job
  run -71 sh -c 'zklock acquire -n job --max-time 60 >/dev/full'
  no_tickets job
  hold first -n job
  refuses 75 "held by" acquire -n job --max-time 60 --nonblock
  queued job 1
}

@test "acquire can take a slot, which its report names" {
  token=$(zklock acquire -n job --slots a,b --max-time 60 --report report)
  same "$(jq -c '[.outcome, .token, .slot]' report)" "[\"acquired\",\"$token\",\"a\"]"
  zklock release -n job --token "$token"
}

@test "release of a lost hold is 76 even if the reply to its last write is lost" {
  token=$(zklock acquire -n job --max-time 0.1)
  eventually no_tickets job
  start_relay
  relay lose reply multi
  refuses 76 "had lost it already" release -z "$RELAY" -n job --token "$token"
  same "$(relay losses)" 1
}

@test "acquire refuses its own pid" {
  run -64 bash -c 'token=$(zklock acquire -n job --pid $BASHPID)'
  has "$output" "zklock's own pid"
  no_tickets job
}
