#!/usr/bin/env bats
# --every, --attempts and --force.
load helpers
load clocks

setup() {
  common_setup
  at_half_past_noon
  tool invoice 'printenv ZKLOCK_PERIOD >>runs; test ! -e hang || exec probe log hung until=hung.stop'
  LINE=$(cron_line docs/recipes.md '0 * * * *')
}

# cron_fires TIME: 20 hosts, whose clocks are up to eight minutes apart, each when its own clock says so.
cron_fires() {
  local skew pids pid
  for skew in 240 120 0 -120 -240; do
    it_is "$1" $((-skew))
    pids=()
    for _ in 1 2 3 4; do
      "${MEDDLED[@]}" MEDDLE_SKEW=$skew sh -c "$LINE" >>output 2>&1 &
      pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
  done
}

@test "readme: 20 hosts with clocks minutes apart run once an hour, through both changes of daylight saving time" {
  has "$(example README.md ./backup.sh)" "$LINE"
  grep -qxF "0 * * * * $LINE" "$PROJECT/packaging/crontab"
  travel_in_time
  hours=(2027-03-28T0{0,1}:00:00+01:00 2027-03-28T0{3,4}:00:00+02:00 2027-10-31T0{1,2}:00:00+02:00 2027-10-31T0{2,3}:00:00+01:00)
  for hour in "${hours[@]}"; do cron_fires "$hour"; done
  same "$(xargs <runs) $(<output)" "${hours[*]} "
  same "$(past billing 'map(.period) | reverse | join(" ")')" "${hours[*]}"
}

@test "recipe: a rerun with --force neither moves the schedule, nor lets the next hour run twice" {
  travel_in_time
  rerun=$(example docs/recipes.md 'prices were wrong')
  cron_fires 2027-05-06T10:00
  it_is 2027-05-06T10:55
  "${MEDDLED[@]}" sh -c "$rerun"
  # A host that is ahead has run the next hour already when the second rerun begins.
  it_is 2027-05-06T10:57
  "${MEDDLED[@]}" MEDDLE_SKEW=240 sh -c "$LINE"
  "${MEDDLED[@]}" sh -c "$rerun"
  cron_fires 2027-05-06T11:00
  cron_fires 2027-05-06T12:00
  same "$(cut -c 12-13 runs | xargs)" "10 10 11 10 12"
  same "$(past billing '.[1].note')" "prices were wrong"
}

@test "recipe: behind a hung run, a call waits only until its hour is over, and the first hour after it runs once" {
  travel_in_time
  it_is 2027-05-06T10:00
  touch hang
  start hung "${MEDDLED[@]}" sh -c "exec $LINE"
  eventually logged hung
  rm hang
  cron_fires 2027-05-06T10:00
  for hour in 11 12; do
    it_is "2027-05-06T$hour:59:57"
    run -75 "${MEDDLED[@]}" sh -c "$LINE"
    has "$output" "this call's period has ended"
    queued billing 1
  done
  it_is 2027-05-06T13:00
  for host in a b c; do start "$host" "${MEDDLED[@]}" sh -c "$LINE"; done
  eventually queued billing 4
  finish hung
  for host in a b c; do ends "${!host}" 0; done
  same "$(cut -c 12-13 runs | xargs)" "10 13"
}

@test "a waiter that is cut off leaves too, soon after its period" {
  hold first -n job
  start_relay
  start call zklock -z "$RELAY" -n job --every 4s --connect-timeout 2 -- touch ran
  eventually relay_counts connections 1
  relay silence
  eventually not alive "$call"
  [[ ! -e ran && -s call.err ]]
}

@test "a host whose clock is over five minutes off is refused, and records nothing" {
  for skew in '330 ahead of' '-330 behind'; do
    meddle MEDDLE_SKEW="${skew%% *}"
    run -78 "${MEDDLED[@]}" zklock -n job --every 1h --force -- touch ran
    has "$output" "${skew#* } ZooKeeper's"
  done
  [[ ! -e ran ]]
  shows job .last_run null
  no_tickets job
}

@test "a fleet can change from --min-interval to --every host by host" {
  zklock -n job --min-interval 30m -- true
  zklock -n job --every 1h -- touch ran
  zklock -n other --every 1h -- true
  zklock -n other --min-interval 30m -- touch ran
  [[ ! -e ran ]]
  zk put "$ZKLOCK_ROOT/state/runs/job" "$(zk get "$ZKLOCK_ROOT/state/runs/job" | jq -c '(.last_run, .last_success).started_ms -= 2400000')"
  zklock -n job --every 1h -- touch ran
  [[ -e ran ]]
}

@test "a failed run settles its period, unless --retry-failed is given" {
  run -3 zklock -n job --every 1d -c 'exit 3'
  zklock -n job --every 1d --nonblock -- touch ran
  [[ ! -e ran ]]
  [[ $(zklock -n job --every 1d --retry-failed -- printenv ZKLOCK_PERIOD) == "$(date +%F)T00:00:00"* ]]
  run -1 zklock -n job --every 1d --force -- false
  zklock -n job --every 1d --retry-failed -- touch ran
  [[ ! -e ran ]]
}

@test "an enclosing zklock's period does not pass for the inner one's" {
  run -1 zklock -n job --every month -- zklock -n inner -- printenv ZKLOCK_PERIOD
}

# nightly HOSTS...: each joins in turn, and its backup fails unless it is named good.
nightly() {
  local host count=0
  tool backup 'probe log $HOST until=go; test $HOST = good'
  for host; do
    start "$host" env "HOST=$host" sh -c "$(cron_line docs/recipes.md '--attempts 3')"
    eventually queued backup $((++count))
  done
  touch go
}

@test "recipe: another host retries the nightly backup, and the rest skip once it has succeeded" {
  nightly a b good d
  ends "$a" 1
  ends "$b" 1
  ends "$good" 0
  ends "$d" 0
  took_turns a b good
  same "$(sh -c "$(example docs/recipes.md 'select(.result')" | uniq -c | xargs)" "2 $(uname -n)"
  [[ $(sh -c "$(example docs/recipes.md 'zklock history')") =~ ^STARTED\ +TOOK\ +RESULT\ +HOST\ +PERIOD\ +TOKEN.*succeeded.*failed\ \(1\) ]]
}

@test "recipe: the nightly backup runs three times at most, until --force" {
  nightly a b c d good
  for host in a b c; do ends "${!host}" 1; done
  for host in d good; do ends "${!host}" 75; done
  took_turns a b c
  has "$(<d.err)" "are used up"
  hold other -n backup
  run -9 zklock -n backup --every 1d --attempts 3 -E 9 -- touch ran
  finish other
  zklock -n backup --every 1d --attempts 3 --force -- true
  zklock -n backup --every 1d --attempts 3 -- touch ran
  [[ ! -e ran ]]
}

@test "a call that comes during the last attempt waits for its result" {
  hold first -n job --every 1d --attempts 1
  join second job --every 1d --attempts 1
  finish first
  ends "$second" 0
  took_turns first
}

@test "attempts are counted for each key, interval and period, and a crash is one" {
  for key in a b a b; do run -1 zklock -n keys --once "$key" --attempts 2 -- false; done
  zklock -n keys --once c --attempts 2 -- true
  refuses 75 "the attempts for the key 'a' are used up" -n keys --once a --attempts 2 -- touch ran
  zklock forget -n keys --once a
  zklock -n keys --once a --attempts 2 -- true
  refuses 75 "used up" -n keys --once b --attempts 2 -- touch ran

  start_relay
  hold first -z "$RELAY" -n job --min-interval 1h --attempts 1 --session-timeout 3s
  host_dies "$first"
  refuses 75 "used up" -n job --min-interval 1h --attempts 1 -- touch ran
  refuses 75 "used up" -n job --every 1d --attempts 1 -- touch ran
  run -1 zklock -n job --min-interval 1s --attempts 1 -- false
  eventually zklock -q -n job --every 1s --attempts 1 -- touch ran
  [[ -e ran ]]
}

@test "--force runs a key again, and --record skips nothing" {
  for option in '' '' --force; do zklock -n job --once k ${option:+"$option"} -c 'echo once >>runs'; done
  for _ in 1 2; do zklock -n job --record -c 'echo record >>runs'; done
  same "$(xargs <runs) $(past job length)" "once once record record 4"
  same "$(zk get "$ZKLOCK_ROOT/state/runs/job" | jq -c .once)" '["k"]'
}
