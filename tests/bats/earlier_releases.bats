#!/usr/bin/env bats
# What earlier releases have stored is still obeyed. Each tree in tests/fixtures is a copy of what the real programs
# wrote. Its tickets are put back as persistent nodes, and so stand for callers that are still there.
load helpers

restore() { zk restore "$ZKLOCK_ROOT" <"$PROJECT/tests/fixtures/v1/tree-$1.json"; }
runs_of() { past "$1" 'map("\(.key // .note):\(.result)") | join(" ")'; }

@test "0.1.0: its holders exclude, and its waiters keep their place" {
  restore 0.1.0
  same "$(look job '[.holders[], .waiters[] | .id, .version] | tojson')" '["web1",null,"web2",null]'
  zklock check -n job --token "$(look job '.holders[0].token')"
  for options in --exclusive --shared --persist=1h; do
    refuses 75 '"weekly full")' -n job "$options" --nonblock -- touch ran
  done
  join next job
  for _ in 1 2; do
    not logged next
    zklock evict -n job --force
  done
  finish next
}

@test "0.1.0: its reader shares a lock, and its slot is not given again" {
  restore 0.1.0
  zklock -n db --shared --nonblock -- true
  refuses 75 "held by web1" -n db --nonblock -- touch ran
  same "$(look pool '.holders[].slot')" a
  refuses 75 "held by web1" -n pool --slots a,b --slot a --nonblock -- touch ran
  same "$(zklock -n pool --slots a,b --nonblock -- printenv ZKLOCK_SLOT)" b
}

@test "0.1.0: the hold of its acquire is released, and its receipt tells of a loss" {
  restore 0.1.0
  zklock release -n deploy --token "$(look deploy '.holders[0].token')"
  no_nodes /deploy/
  refuses 76 "had lost it" release -n lost --token 45
  no_nodes /lost/
}

@test "0.1.0: its leader is followed, but is never ready" {
  restore 0.1.0
  start b zklock leader -n vip --priority 9 --on-follow 'printenv ZKLOCK_LEADER' -- touch ran
  eventually grep -qx web1 b.out
  refuses 76 "not as a leader" check -n vip --id web1
  [[ ! -e ran ]]
}

@test "0.1.0: its runs count for every rule, and go into the history" {
  at_half_past_noon
  restore 0.1.0
  zklock -n cron --min-interval 1h -- touch ran
  zklock -n cron --every 1h -- touch ran
  for key in v1 v2; do zklock -n schema --once "$key" -- touch ran; done
  refuses 75 "used up" -n schema --once v3 --attempts 1 -- touch ran
  same "$(runs_of schema)" "v3:failed v2:succeeded"
  for key in v4 v5; do zklock -n schema --once "$key" -- true; done
  same "$(runs_of schema)" "v5:succeeded v4:succeeded v3:failed v2:succeeded"
}

@test "0.2.0: an owner's hold and a kept failure stay until they are ended" {
  restore 0.2.0
  same "$(look pool '.holders[] | [.owner, .slot, .state, .expires, .version] | tojson')" '["repair","a","acquired","never",null]'
  refuses 75 "--owner repair" -n pool --slots a,b --slot a --nonblock -- touch ran
  same "$(zklock acquire -n pool --slots a,b --slot a --persist 1h --owner repair)" "$(look pool '.holders[0].token')"
  zklock release -n pool --owner repair
  refuses 76 "had lost it" release -n lost --owner ci/7
  shows rollout '.holders[0].state' failed
  refuses 75 "held by web1" -n rollout --nonblock -- touch ran
  zklock evict -n rollout
  nothing_remains
}

@test "0.2.0: its history, attempts, order and unclean term hold" {
  restore 0.2.0
  same "$(runs_of backup)" "cut:interrupted bad:failed first:succeeded"
  same "$(past backup '.[2].period')" 2026-12-30T00:00:00Z
  refuses 75 "used up" -n backup --once bad --attempts 1 -- touch ran
  refuses 75 "--order 1207 has held it" -n deploy --order 1206 -- touch ran
  same "$(zklock leader -q -n vip --fence 'printenv ZKLOCK_PREVIOUS_ID' -- true)" db1
}

@test "a run record of 0.2.0 that 0.1.0 has written since loses no history" {
  restore 0.2.0-then-0.1.0
  for key in bad v3; do refuses 75 "used up" -n job --once "$key" --attempts 1 -- touch ran; done
  zklock -n job --once v2 -- touch ran
  [[ ! -e ran ]]
  same "$(runs_of job)" "v3:failed v2:succeeded bad:failed first:succeeded"
  zklock -n job --once v4 -- true
  same "$(runs_of job)" "v4:succeeded v3:failed v2:succeeded bad:failed first:succeeded"
}

@test "a durable hold of 0.2.0 that 0.1.0 has evicted is over, and its slot is free" {
  restore 0.2.0-then-0.1.0
  for name in asked forced; do same "$(zklock -n "$name" --slots a,b --slot a -w 30 -- printenv ZKLOCK_SLOT)" a; done
  refuses 76 "had lost it" release -n asked --owner repair
}
