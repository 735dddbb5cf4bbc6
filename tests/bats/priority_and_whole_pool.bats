#!/usr/bin/env bats
# Who goes first, and who takes all of a pool.
load helpers

# Status shows that order at once. The tokens have it once all have heard of the first priority, and given way.
waiting() { shows "$1" '.waiters | select(. == sort_by(.token | tonumber)) | map(.id) | join(" ")' "$2"; }

@test "recipe: a hotfix goes ahead of ten builds, which keep their order, and the holder is not disturbed" {
  need_root
  # build ID OPTIONS...: a pipeline with one step.
  build() {
    start "$1" unshare --pid --fork --kill-child --mount-proc env "ID=$1" sh -ec "$2 --id $1
      zklock -n deploy --owner $1 -- probe log $1 until=$1.stop
      zklock release -n deploy --owner $1"
    eventually shows deploy "any(.holders[], .waiters[]; .id == \"$1\")" true
  }
  urgent=$(example docs/recipes.md '--priority 10')
  builds=(b{0..10})
  for tag in "${builds[@]}"; do build "$tag" "${urgent/--priority 10/}"; done
  build hotfix "$urgent"
  build later "${urgent/--priority 10/}"
  eventually waiting deploy "hotfix ${builds[*]:1} later"
  same "$(look deploy '.waiters | map(.priority | values) | tojson')" "[10]"
  has "$(zklock status -n deploy)" "exclusive, priority 10"
  outlives b0 0.2
  finish b0 hotfix "${builds[@]:1}" later
  took_turns b0 hotfix "${builds[@]:1}" later
  nothing_remains
}

@test "waiters go by priority, and equals by arrival; also for a negative one" {
  hold first -n job
  for each in low:-1 a:0 two:2 b:0 five:5 also:2 c:0; do
    join "${each%:*}" job --priority "${each#*:}"
    [[ $each != two:2 ]] || eventually shows job 'any(.waiters[]; .id == "a" and (.node | contains(".f")))' true
  done
  eventually shows job '[.waiters[].id] | join(" ")' "five two also a b c low"
  finish first five two also a b c low
  took_turns first five two also a b c low
  no_tickets job
}

@test "builds keep their order when the hotfix is cancelled" {
  hold first -n job
  for tag in a b c; do join "$tag" job; done
  join hotfix job --priority 1
  eventually waiting job "hotfix a b c"
  kill "$hotfix"
  finish first a b c
  took_turns first a b c
}

@test "never two holders: another library's waiter keeps its place, and only the order suffers" {
  hold first -n job
  join a job
  foreign=$ZKLOCK_ROOT/locks/job/_c_other-lock-0000000002
  zk put "$foreign" other
  join b job
  join hotfix job --priority 1
  eventually waiting job "other hotfix a b"
  finish first
  eventually shows job '.holders[0].id' other
  refuses 75 "not a zklock" -n job --priority 9 -w 0.3 -- touch ran
  not logged hotfix
  zk rm "$foreign"
  finish hotfix a b
  took_turns first hotfix a b
}

@test "a priority counts in a pool, and for a reader behind a writer" {
  for tag in one two; do hold "$tag" -n pool --limit 2; done
  join a pool --limit 2
  join b pool --limit 2 --priority 1
  eventually waiting pool "b a"
  finish one
  finish b a two
  same "$(timeline 2)" "one two b a"
  rm log
  hold reader1 -n job --shared
  join writer job
  join reader2 job --shared --priority 1
  eventually logged reader2
  finish reader2 reader1 writer
  took_turns reader1 reader2 writer
}

@test "waiters and candidates go by one rank" {
  hold first -n job
  candidate() {
    start "$1" zklock leader -n job --id "$1" --priority "$2" -- probe log "$1" "until=$1.stop"
    eventually shows job "any(.waiters[]; .id == \"$1\")" true
  }
  join plain job
  candidate one 1
  eventually waiting job "one plain"
  join five job --priority 5
  candidate nine 9
  finish first nine five one plain
  took_turns first nine five one plain
}

@test "a waiter that has given way can be evicted and released, and keeps to -w" {
  hold first -n job
  start owner zklock acquire -n job --id owner --owner me --persist 1h
  eventually queued job 2
  join a job
  join hotfix job --priority 1
  eventually waiting job "hotfix owner a"
  zklock release -n job --owner me
  zklock evict -n job --token "$(look job '.waiters[-1].token')"
  for pid in "$owner" "$a"; do ends "$pid" 76; done
  refuses 75 "held by" -n job --priority 2 -w 0.3 -- touch ran
  finish first hotfix
  nothing_remains
}

@test "a priority that cannot work is refused" {
  refuses 64 "--priority" -n job --priority high -- touch ran
  refuses 64 "it takes writes to tickets" acquire -n job --priority 1 --pid $$ --compat curator-latch
  refuses 64 "it takes the whole pool" -n job --limit 2 --slot 1 --exclusive -- touch ran
  no_nodes
}

@test "recipe: never two holders: a heavy job has the whole pool, and later callers wait behind it" {
  tool benchmark 'exec probe log heavy until=heavy.stop'
  for tag in one two; do hold "$tag" -n builders --limit 4; done
  start heavy sh -c "$(example docs/recipes.md benchmark)"
  eventually queued builders 3
  for tag in three four; do join "$tag" builders --limit 4; done
  finish one
  outlives two 0.2
  finish two
  eventually logged heavy
  shows builders '[.holders[] | .mode, .slot] + [.waiters | length] | tojson' '["exclusive",null,2]'
  has "$(zklock status -n builders)" "all 4"
  refuses 64 "a limit of 4" -n builders --limit 3 --exclusive -- touch ran
  refuses 64 "a limit of 4" -n builders -- touch ran
  refuses 75 "held by" -n builders --limit 4 --exclusive --nonblock -- touch ran
  finish heavy four three
  same "$(awk '$2 == "heavy" { print $4 }' log | sort -u)" -
  for other in one two three four; do
    "$PYTHON" "$SUPPORT/timeline.py" <(grep -E " (heavy|$other) " log)
  done
}

@test "recipe: a freeze begins once no host is upgrading, ahead of those that wait" {
  for tag in one two; do hold "$tag" -n rollout --limit 2; done
  join three rollout --limit 2
  start freeze sh -c "$(example docs/recipes.md '--owner freeze' | sed -n 1p)"
  eventually shows rollout '.waiters | min_by(.token | tonumber) | .owner' freeze
  finish one
  outlives two 0.2
  [[ ! -s freeze.out ]]
  finish two
  ends "$freeze" 0
  same "$(zklock -n rollout --owner freeze -c 'echo "${ZKLOCK_SLOT-none}"')" none
  not logged three
  sh -c "$(example docs/recipes.md '--owner freeze' | sed -n 2p)"
  finish three
}

@test "a run with the whole pool can be recorded" {
  for _ in 1 2; do zklock -n pool --slots a,b --exclusive --once key -c 'echo ran >>runs'; done
  same "$(<runs)" ran
}
