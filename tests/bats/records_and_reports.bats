#!/usr/bin/env bats
# A status, a record or a report never claims more than is known.
load helpers

record() { zk get "$ZKLOCK_ROOT/state/runs/job"; }

@test "a run that exits 0 after TERM is recorded as interrupted, and runs again" {
  for rule in --once=key '--min-interval=1h --retry-failed'; do
    read -ra options <<<"$rule"
    rm -f log ran
    start first zklock -n job "${options[@]}" -c 'trap "exit 0" TERM; probe log first & wait'
    eventually logged first
    kill "$first"
    ends "$first" 0
    same "$(look job '[.last_run.result, .last_run.exit_status, .last_success] | tojson')" '["interrupted",0,null]'
    # Format 1 has no result "interrupted".
    same "$(record | jq -r .last_run.result)" failed
    zklock -n job "${options[@]}" -- touch ran
    [[ -e ran ]]
    zk rm "$ZKLOCK_ROOT/state/runs/job"
  done
}

@test "a start that is recorded when -w runs out is taken back" {
  zklock -n job --once old -- true
  zk put "$ZKLOCK_ROOT/state/runs/job" "$(record | jq -c '(.last_run, .last_success) += {started_ms: 1, finished_ms: 2} | .history.recent[0].started_ms = 1')"
  before=$(record | jq -cS .)
  start_relay
  relay delay 0.3
  # Somewhere in this range the limit falls between the write of the start and the start.
  for limit in 0.2 0.4 0.6 0.8; do
    run zklock -z "$RELAY" -n job --min-interval 1h -w "$limit" -- touch ran
    [[ ! -e ran ]] || break
    same "$status $(record | jq -cS .)" "69 $before"
  done
  same "$(relay saw '"result":"running"')" True
}

@test "a start is taken back after TERM, even if its write is in doubt or the command was about to exec" {
  zk put "$ZKLOCK_ROOT/state/runs" ""
  start_relay
  relay delay 0.4
  start call zklock -z "$RELAY" -n job --min-interval 1h -- touch ran
  sent() { [[ $(relay saw '"result":"running"') == True ]]; }
  eventually sent
  kill "$call"
  ends "$call" 143
  [[ -e ran ]] || shows job .last_run null

  touch parked
  meddle MEDDLE_NO_EXEC="$PWD/parked"
  start call "${MEDDLED[@]}" zklock -v -n late --min-interval 1h --report report -- touch ran-late
  eventually grep -q holding call.err
  command=$(pgrep -P "$(keeper_of "$call")")
  kill "$call"
  eventually grep -q 'ShdPnd:.*4000$' "/proc/$command/status"
  rm parked
  ends "$call" 143
  same "$(look late .last_run) $(jq -r .outcome report)" "null interrupted"
  [[ ! -e ran-late ]]
}

@test "a command that cannot be executed does not use up the interval" {
  refuses 127 "cannot run" -n job --min-interval 1h -- no-such-command
  shows job .last_run null
  zklock -n job --min-interval 1h -- touch ran
  [[ -e ran ]]
}

@test "a record from the future is reported, and does not count" {
  zklock -n job --min-interval 1h -- true
  zk put "$ZKLOCK_ROOT/state/runs/job" "$(record | jq -c '(.last_run, .last_success).started_ms += 30 * 86400000')"
  has "$(zklock status)" "in the future"
  run -0 zklock -n job --min-interval 1h -- echo ran
  has "$output" "is in the future; check the clocks"
  has "$output" ran
  same "$(zklock -n job --min-interval 1h -- echo again 2>&1)" ""
}

@test "of 20 callers at once with --min-interval --nonblock, one runs and the rest skip" {
  start_relay
  relay delay 0.2
  start first zklock -z "$RELAY" -n job --min-interval 1h --nonblock -c 'echo ran >>runs'
  eventually relay_counts connections 1
  for host in {1..19}; do start "r$host" zklock -z "$RELAY" -n job --min-interval 1h --nonblock -c 'echo ran >>runs'; done
  for name in first r{1..19}; do ends "${!name}" 0; done
  same "$(<runs)" ran
}

@test "--min-interval --nonblock is still busy behind a run that has outlasted the interval, or one that is not counted" {
  hold first -n job --min-interval 1ms
  refuses 75 "held by" -n job --min-interval 1ms --nonblock --connect-timeout 1h -- touch ran
  hold second -n other
  refuses 75 "held by" -n other --min-interval 1h --nonblock --connect-timeout 1h -- touch ran
}

@test "a report to a descriptor is added to what is there" {
  for path in /dev/fd/7 /proc/self/fd/7; do zklock -n job --report "$path" -- true 7>>reports; done
  same "$(jq -r .outcome reports | xargs)" "ran ran"
  refuses 64 "for --report" -n job --report /dev/fd/77 -- touch ran
}

@test "TERM before zklock has begun to connect still leaves a report" {
  mkfifo config
  start call zklock -n job --config config --report report -- touch ran
  eventually test -e report
  kill "$call"
  ends "$call" 143
  same "$(jq -c '[.outcome, .exit_status]' report)" '["interrupted",143]'
}

@test "from the moment of a hand-off, status counts the time held without the wait" {
  hold first -n job -n other
  start next zklock -n job -- zklock status --json -n job
  start both zklock -n other -n third -- zklock status --json -n other
  eventually queued job 2
  eventually queued other 2
  outlives first 2
  released=$(date -u -d '-0.5 seconds' +%FT%T.%3NZ)
  finish first
  for name in next both; do
    ends "${!name}" 0
    jq -e --arg released "$released" '.holders[0].since > $released' "$name.out"
  done
}
