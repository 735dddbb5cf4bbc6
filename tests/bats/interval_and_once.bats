#!/usr/bin/env bats
# --min-interval, --once, their run records, and --report.
load helpers

record() { zk get "$ZKLOCK_ROOT/state/runs/$1"; }

# Moves the last run into the past, as waiting would.
age_record() {
  zk put "$ZKLOCK_ROOT/state/runs/$1" "$(record "$1" | jq -c '(.last_run, .last_success | objects).started_ms -= 3600000')"
}

@test "--min-interval: 20 hosts with skewed clocks and a 10 ms job run once in each of five intervals" {
  tool invoice "echo ran >>runs; sleep 0.01"
  for period in 1 2 3 4 5; do
    pids=()
    for host in {1..20}; do
      meddle MEDDLE_SKEW=$(((host - 10) * 420))
      "${MEDDLED[@]}" zklock -n billing --min-interval 30m -- invoice >>output 2>&1 &
      pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    same "$(wc -l <runs) $(<output)" "$period "
    age_record billing
  done
}

@test "--min-interval skips at once while the run is going, and runs again once the interval has passed" {
  hold first -n job --min-interval 1h
  zklock -n job --min-interval 1h --report report -- touch ran
  same "$(jq -c '[.outcome, .exit_status, .token]' report)" '["skipped",0,null]'
  shows job .last_run.result running
  finish first
  runs_again() { zklock -n job --min-interval 1s -- touch ran && test -e ran; }
  eventually runs_again
}

@test "a failed run counts, unless --retry-failed is given" {
  run -3 zklock -n job --min-interval 1h -c 'exit 3'
  zklock -n job --min-interval 1h -- touch ran
  [[ ! -e ran ]]
  same "$(look job '[.last_run.result, .last_run.exit_status, .last_success] | tojson')" '["failed",3,null]'
  [[ $(zklock status) =~ failed\ \(3\).*never ]]
  zklock -n job --min-interval 1h --retry-failed -- touch ran
  [[ -e ran ]]
}

@test "with --retry-failed another host takes over a failed backup" {
  tool backup "probe log \$HOST until=\$HOST.stop; test \$HOST != a"
  count=0
  for host in a b c; do
    start "$host" env "HOST=$host" zklock -n backup --min-interval 12h --retry-failed -- backup
    eventually queued backup $((++count))
  done
  touch a.stop
  ends "$a" 1
  finish b
  ends "$c" 0
  took_turns a b
}

@test "a host that dies mid-job shows as crashed, and the next period runs" {
  start_relay
  hold first -z "$RELAY" -n job --min-interval 1h --session-timeout 3s
  host_dies "$first"
  eventually shows job .last_run.result crashed
  zklock -n job --min-interval 1h -- touch ran
  [[ ! -e ran ]]
  zk put "$ZKLOCK_ROOT/state/runs/job" "$(record job | jq -c '.last_run.started_ms = 1')"
  zklock -n job --min-interval 1h -- touch ran
  [[ -e ran ]]
}

@test "recipe: of twelve replicas one migrates, and the others go on only once it has succeeded" {
  tool migrate "echo migrate >>events; probe log \$HOST until=go; test -e tried || { touch tried; exit 1; }; echo 'done' >>events"
  tool server "echo serve >>events"
  for host in {1..12}; do start "r$host" env "HOST=r$host" REV=v7 sh -c "$(example docs/recipes.md '-- migrate')"; done
  eventually queued db 12
  touch go
  eventually lines events 14
  same "$(uniq -c events | xargs)" "2 migrate 1 done 11 serve"
  timeline
  shows db .last_success.key v7
  REV=v7 sh -c "$(example docs/recipes.md 'forget -n db')"
  zklock -n db --once v7 -- touch ran
  [[ -e ran ]]
}

@test "--once remembers the latest 1,000 keys" {
  zklock -n job --once k1 -- true
  zk put "$ZKLOCK_ROOT/state/runs/job" "$(record job | jq -c '.once = [range(1; 1001) | "k\(.)"]')"
  for key in k1 $'a/b\xff' $'a/b\xff' k2 k1000 k1; do zklock -n job --once "$key" -- sh -c 'echo x' >>runs; done
  same "$(wc -l <runs) $(record job | jq '.once | length')" "2 1000"
}

@test "a lost reply to a record's write changes nothing" {
  zklock -n job --once old -- true
  start_relay
  relay lose reply multi
  hold first -n job --once key -z "$RELAY" --session-timeout 10m --report report
  relay lose reply multi
  finish first
  same "$(relay losses) $(jq .recorded report) $(record job | jq -c .once)" '2 true ["old","key"]'
}

@test "a result that could not be recorded is reported" {
  start_relay
  hold first -n job --once key -z "$RELAY" --session-timeout 4s --report report
  relay silence
  finish first
  has "$(<first.err)" "cannot record the result of 'job'"
  same "$(jq -c '[.outcome, .recorded]' report)" '["ran",false]'
}

@test "a damaged or newer record is never overwritten, nor taken for 'not yet run'" {
  for content in '' 'junk' '[]' '{"version":1}' '{"version":1,"once":[7],"last_run":{}}' '{"version":2}'; do
    zk put "$ZKLOCK_ROOT/state/runs/job" "$content"
    [[ $content == *2* ]] && reason="from a newer zklock" || reason="is damaged"
    refuses 78 "$reason" -n job --once key -- touch ran
    refuses 78 "$reason" -n job --min-interval 1s -- touch ran
    has "$(look job .error)" "$reason"
    same "$(record job)" "$content"
  done
}

@test "the stored records of format 1 are still obeyed" {
  fixtures=$PROJECT/tests/fixtures/v1
  zk put "$ZKLOCK_ROOT/state/runs/job" <"$fixtures/runs.json"
  zklock -n job --once release/41 -- touch ran
  [[ ! -e ran ]]
  zk put "$ZKLOCK_ROOT/locks/job/$(head -n 1 "$fixtures/ticket-names.txt")" <"$fixtures/ticket.json"
  refuses 75 'held by web1 (on web1.example.org, pid 812, deploy, backup, "weekly full")' -n job --nonblock -- touch ran
}

@test "recipe: --report tells ran, busy, lost and overran apart, whatever the command's status" {
  outcome() { jq -r '"\(.outcome) \(.exit_status) \(.token | type)"' report; }
  run -75 zklock -n job --report report -c 'sleep 0.1; exit 75'
  same "$(outcome)" "ran 75 string"
  jq -e '.held_seconds >= 0.1 and .waited_seconds >= 0' report
  run -124 zklock -n job --report report --max-time 0.1 -- sleep 60
  same "$(outcome)" "overran 124 string"
  hold first -n job --report first.report
  run -0 zklock -n job --report report -w 0.2 -E 0 -- touch ran
  same "$(outcome)" "busy 0 null"
  jq -e '.waited_seconds >= 0.2' report
  zklock evict -n job
  ends "$first" 76
  same "$(jq -r .outcome first.report)" lost
  tool sync-mirror "exit 75"
  same "$(sh -c "$(example docs/recipes.md '--report')")" "ran, with status 75"
}

@test "a report names its call, and gives the reason if the command did not run to its end" {
  before=$(date -u +%FT%T)
  zklock -n job --once k --id me --report report -- true
  jq -e --arg before "$before" '.name == "job" and .id == "me" and .started >= $before and .reason == null' report
  reason_of() {
    zklock -q --report report "$@" || true
    jq -r .reason report
  }
  has "$(reason_of -n job --once k -- true)" "a run with the key 'k' has succeeded"
  has "$(reason_of -n job --max-time 0.1 -- sleep 60)" "--max-time (100ms) has passed"
  has "$(reason_of -n job --every 1M -- true)" ambiguous
  hold first -n job --id holder
  has "$(reason_of -n job --nonblock -- true)" "held by holder"
  same "$(jq -r .id report)" "$(uname -n)"
  token=$(zklock acquire -n other --max-time 1m --report report)
  same "$(jq -c '[.name, .reason]' report)" '["other",null]'
  zklock release -n other --token "$token"
}

@test "a report replaces the last one even after bad input, and can share stdout with a log" {
  echo stale >report
  refuses 64 "for --wait" -n job --report report -w soon -- touch ran
  same "$(jq -c '[.outcome, .exit_status]' report)" '["error",64]'
  zklock -n job --report report -- zklock -n other --slots a-slot-with-a-long-name --report report -- true
  same "$(jq -c .slot report)" null
  for name in - /dev/stdout; do
    { echo before && zklock -n job --report "$name" -- echo ran && echo after; } >shared
    same "$(cut -c -16 shared | paste -sd' ')" 'before ran {"outcome":"ran" after'
  done
}
