#!/usr/bin/env bats
# --order.
load helpers

# pipeline NUMBER REVISION [MARK]: runs a line of the recipe.
pipeline() { CI_PIPELINE_IID=$1 REV=$2 sh -c "$(example docs/recipes.md "${3:---order}")"; }

@test "recipe: deploys never go backwards, and both kinds of rollback run" {
  tool deploy 'echo "$1" >>deploys'
  pipeline 10 A
  pipeline 12 B
  run -75 pipeline 11 late
  has "$output" "--order 12 has held it"
  pipeline 12 B
  pipeline 13 A
  pipeline 12 B 'back to'
  run -75 pipeline 12 B
  same "$(xargs <deploys)" "A B B A B"
  same "$(past deploy 'map(.note) | join(",")')" "back to B,A,B,B,A"
}

@test "of those that wait the highest stays, whenever it came, and the holder is not disturbed" {
  hold first -n job --order 5
  refuses 75 "cannot take lock 'job'" -n job --order 4 -- touch ran
  join seven job --order 7
  join nine job --order 9
  ends "$seven" 75
  has "$(<seven.err)" "superseded by nine"
  refuses 75 "order 9" -n job --order 8 -- touch ran
  join retry job --order 9
  ends "$nine" 75
  join plain job --supersede
  finish first retry plain
  took_turns first retry plain
}

@test "a number that has only waited leaves no mark, and one that was skipped in its turn does" {
  hold first -n job --order 1
  refuses 75 "held by" -n job --order 9 -w 0.1 -- touch ran
  finish first
  zklock -n job --order 2 --once key -- true
  zklock -n job --order 9223372036854775807 --once key -- touch ran
  refuses 75 "--order 9223372036854775807 has held" -n job --order 9223372036854775806 -- touch ran
}

@test "acquire has an order too, and an owner can renew and raise its own" {
  token=$(zklock acquire -n job --order 3 --max-time 1m)
  zklock release -n job --token "$token"
  refuses 75 "has held it" acquire -n job --order 2 --persist 1h
  token=$(zklock acquire -n job --order 4 --persist 1h --owner me)
  for order in 4 6; do same "$(zklock acquire -n job --order "$order" --persist 1h --owner me)" "$token"; done
  zklock release -n job --owner me
  refuses 75 "--order 6 has held it" -n job --order 5 -- touch ran
  zklock acquire -n job --order 1 --force --persist 1h --owner me
  zklock release -n job --owner me
  nothing_remains
}

@test "a lost reply to the write of an order changes nothing" {
  zklock -n job --order 1 -- true
  start_relay
  relay lose reply multi
  zklock -z "$RELAY" --session-timeout 10m -n job --order 2 -- touch second
  same "$(relay losses) $(zk get "$ZKLOCK_ROOT/state/orders/job" | jq -r .order)" "1 2"
  [[ -e second ]]
}
