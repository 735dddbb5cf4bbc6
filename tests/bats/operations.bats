#!/usr/bin/env bats
# Terms and evictions in the history, tidying, and the steps of docs/operations.md.
load helpers
load election

told() { zklock history --json -n "$1" | jq -r "$2" | xargs; }
step() { example_in_list "$1" | sh -e; }
example_in_list() { sed 's/^   //' "$PROJECT/docs/operations.md" >page.md && PROJECT=$PWD example page.md "$1"; }
leads() { shows job '.holders[0] | "\(.id) \(.ready)"' "$1 true"; }

@test "history tells who led, for how long, and who evicted whom" {
  stand a
  eventually leads a
  stand b
  eventually queued job 2
  zklock evict -n job --note $'bad\e[2Jdisk'
  eventually leads b
  eventually queued job 2
  start_relay
  kill "$a" && ends "$a" 0
  kill "$b" && ends "$b" 0
  stand c -z "$RELAY" --session-timeout 2s
  eventually leads c
  host_dies "$c"
  stand d
  eventually leads d
  same "$(told job '.terms[] | .id, .state, .reason, .finished != null')" \
    "d going null false c unclean null false b ended signal true a ended evicted true"
  same "$(told job '[.terms[] | .finished, .started | values] | . == (sort | reverse)')" true
  same "$(told job '.evictions[], .terms[].eviction | values | .id, .by, .forced')" "a $(id -un)@$HOSTNAME false a $(id -un)@$HOSTNAME false"
  has "$(zklock history -n job)" 'bad\x1b[2Jdisk'
  has "$(<a.err)" '(bad\x1b[2Jdisk)'
}

@test "an eviction is kept for a recorded run or a note, and a plain one leaves nothing" {
  hold plain -n plain
  zklock evict -n plain
  prints_nothing zklock status --names
  hold recorded -n job --record
  zklock evict -n job
  same "$(told job '.runs[] | .result, .eviction.by, .eviction.note')" "evicted $(id -un)@$HOSTNAME null"
  zk many "$ZKLOCK_ROOT/state/evictions/plain" 150
  zklock acquire -n plain --persist 1h
  zklock evict -n plain --note why
  same "$(told plain '.evictions[].note') $(zk ls "$ZKLOCK_ROOT/state/evictions/plain" | wc -l)" "why 100"
}

# One name for each kind of thing that can stay.
leave_things() {
  zklock -n run --once key -- true
  zklock -n order --order 7 -- true
  zklock leader -q -n term -- true
  zklock acquire -n receipt --persist 1h --owner me
  zklock evict -n receipt
  hold eviction -n eviction
  zklock evict -n eviction --note why
  zklock -n "$ZKLOCK_ROOT/path" --record -- true
  zklock acquire -n slot --limit 2 --persist 1h
  zk rm "$ZKLOCK_ROOT/state/receipts/slot"
  zk rm "$ZKLOCK_ROOT/locks/slot"
  NAMES="$ZKLOCK_ROOT/path eviction order receipt run slot term"
}

@test "status lists every name that has anything stored, and forget --older-than drops all of it" {
  leave_things
  zklock -n plain -- true
  same "$(zklock status --names | xargs)" "$NAMES"
  same "$(zklock status --json | jq -r '.locks[] | .order // .term.state // empty' | xargs)" "7 ended"
  has "$(zklock status | xargs)" "order 7 - - term - $HOSTNAME ended"
  prints_nothing zklock forget --older-than 1h
  same "$(zklock forget -q --older-than 0 --dry-run | xargs)" "$NAMES"
  same "$(zklock forget --older-than 0 -n term)" term
  run -0 --separate-stderr zklock forget --older-than 0
  same "$(xargs <<<"$output") term" "$NAMES"
  has "$stderr" "3 of those had runs or an order, which no longer protect"
  prints_nothing zklock status --names
  no_nodes '%home|/(runs|orders|terms)/|/(receipts|slots|evictions)/.*/'
  same "$(zklock -n run --once key -- echo again)" again
}

@test "status --watch follows names that have only something stored" {
  start watch zklock status --watch --json
  last() { [[ $(tail -n 1 watch.out | jq -r '.locks[].name' | xargs) == "$1" ]]; }
  leave_things
  eventually last "$NAMES"
  zklock forget --older-than 0
  eventually last ""
}

@test "tidying keeps a hold, a run, a waiter's lock, a candidate aside, and a term that is owed" {
  zklock acquire -n held --persist 1h --owner me --order 3
  hold running -n running --record
  zklock leader -q -n aside -- true
  start aside zklock leader -n aside --check false
  eventually shows aside '.aside | length' 1
  start failed zklock leader -n failed --on-demote false -- true
  eventually shows failed .term.state failed
  kill "$failed" && ends "$failed" 71
  start_relay
  stand unfenced -z "$RELAY" --session-timeout 2s --fence true
  eventually leads unfenced
  host_dies "$unfenced"
  eventually shows job .term.state unclean
  nodes /state/ >before
  run -0 --separate-stderr zklock forget --older-than 0
  same "$output $(cut -d"'" -f2 <<<"$stderr" | xargs)" " failed job"
  has "$stderr" "zklock forget -n job"
  same "$(nodes /state/ | grep -vx '.*/companions')" "$(grep -vx '.*/companions' before)"
  finish running
}

@test "tidying from afar drops no run that begins between its read and its write" {
  zklock -n job --record -- true
  zklock -n other --record -- true
  start_relay
  relay delay 0.3
  start tidy zklock forget -q --older-than 0 -z "$RELAY"
  while alive "$tidy"; do
    rm -f log runner.stop
    hold runner -n job --record
    same "$(look job .last_run.result)" running
    finish runner
    [[ ! -s runner.err ]]
  done
  ends "$tidy" 0
  has "$(<tidy.out)" other
}

@test "one lock that is closed or newer keeps no other from being tidied" {
  zklock -n a --record -- true
  ZKLOCK_AUTH=alice:secret zklock -n closed --record -- true
  zklock -n z --record -- true
  run -77 --separate-stderr zklock forget -q --older-than 0
  same "$(xargs <<<"$output") $(wc -l <<<"$stderr")" "a z 1"
  zk put "$ZKLOCK_ROOT/state/orders/newer" '{"version":2}'
  refuses 78 "from a newer zklock" forget --older-than 0 -n newer
}

@test "thousands of names are tidied, with progress on a terminal" {
  zklock -n pr --order 1 -- true
  zk copy "$ZKLOCK_ROOT/state/orders/pr" 1200
  script -qec 'zklock forget --older-than 0 --log events >names' /dev/null >screen </dev/null
  has "$(<screen)" "looked at 500 of 1201 names"
  eventually lines events 1201
  same "$(sort -u names | wc -l)" 1201
  no_nodes /orders/
}

@test "options that make no sense for forget are refused" {
  refuses 64 "give -n NAME, or --older-than" forget
  for age in 30 1.5; do refuses 64 "it needs a unit" forget --older-than "$age"; done
  refuses 64 "without --older-than" forget -n job --dry-run
  refuses 64 "keys have no age" forget -n job --once key --older-than 1d
  prints_nothing zklock forget --older-than 1d
  prints_nothing zklock forget --older-than 1d -n job
  no_nodes
}

@test "recipe: a stuck lock is found and freed, and history says what happened" {
  export ZKLOCK_LOG=$PWD/events
  hold hung -n backup --record
  start_relay
  join cut backup --record --persist 1h -z "$RELAY" --session-timeout 2s
  join next backup --record
  has "$(step 'status -n backup' | xargs)" "backup holds"
  step NFS
  eventually logged cut
  host_dies "$cut"
  eventually shows backup '.holders[0].state' out-of-touch
  has "$(step 'status -n backup' | xargs)" "backup out-of-touch"
  run -64 step NFS
  step 'switched off'
  finish next
  run -0 step 'history -n backup'
  [[ $(xargs <<<"$output") =~ succeeded.*crashed.*evicted.*forced.*switched\ off.*asked.*NFS\ mount$ ]]
  tool journalctl 'cat events'
  has "$(step journalctl)" "evicted evicted by $(id -un)@$HOSTNAME (hangs on the NFS mount)"
}

@test "recipe: an election that is stuck is cleared; the other lines of the page run" {
  start failed zklock leader -n db --on-demote false -- true
  eventually shows db .term.state failed
  kill "$failed" && ends "$failed" 71
  has "$(zklock status -n db)" "election 'db': "
  step db.history
  has "$(<db.history)" failed
  zklock leader -n db -- true
  prints_nothing step --dry-run
  example docs/operations.md 'log = syslog' >config
  ZKLOCK_CONFIG=config step 'zklock doctor'
}

# alerts_after MINUTES: those that the sample rules raise once the collector's file has stood for so long.
alerts_after() {
  local alert series
  sh -c "$(cron_line docs/operations.md zklock.prom | sed 's|/var/lib/[^ ]*|.|')"
  # The rules are tried at a clock that starts from 0.
  series=$(awk -v now="$(date +%s)" '/^zklock/ { printf "{series: \047%s\047, values: \047%d+0x2000\047},", $1, $2 - (/timestamp/ ? now : 0) }' zklock.prom)
  for alert in $(sed -n 's/.*alert: //p' rules.yml | xargs); do
    echo "{rule_files: [rules.yml], tests: [{interval: 1m, input_series: [$series], alert_rule_test: [{eval_time: $1m, alertname: $alert}]}]}" >test.yml
    promtool test rules test.yml &>test.out && continue
    grep -q "got:" test.out
    echo "$alert"
  done | xargs
}

@test "recipe: Prometheus alerts for a stuck holder, no leader, a failed or stopped job, and an outage" {
  example docs/operations.md LockIsStuck >rules.yml
  zklock -n backup --record -- true
  stand a
  eventually leads a
  same "$(alerts_after 1500)" ""
  same "$(alerts_after 1620)" BackupIsOverdue
  hold holder -n backup --record
  same "$(alerts_after 350)" ""
  same "$(alerts_after 370)" LockIsStuck
  zklock evict -n backup
  hold again -n backup --record
  same "$(alerts_after 1)" JobHasFailed
  finish again
  kill "$a" && ends "$a" 0
  same "$(alerts_after 4)" ""
  same "$(alerts_after 6)" NoLeader
  reserve_dead_port
  same "$(ZKLOCK_SERVERS=127.0.0.1:$DEAD ZKLOCK_CONNECT_TIMEOUT=0.3 alerts_after 60)" BackupIsUnknown
}
