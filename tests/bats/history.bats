#!/usr/bin/env bats
# history, forget, check --succeeded-within and status --prometheus.
load helpers

record() { zk get "$ZKLOCK_ROOT/state/runs/job"; }

@test "history tells each run's host, note, time and result, newest first" {
  same "$(zklock history -n job --json)" '{"name":"job","runs":[],"missed":[],"terms":[],"evictions":[]}'
  no_nodes
  zklock -n job --record --id web1 --note $'a\e[2Jb' -- sleep 0.2
  run -3 zklock -n job --once key -c 'exit 3'
  run -124 zklock -n job --record --max-time 0.1 -- sleep 60
  hold killed -n job --record --keep-on-failure
  kill -KILL "$(keeper_of "$killed")"
  ends "$killed" 76
  same "$(past job '.[0].result')" crashed
  zklock evict -n job
  refuses 127 "cannot run" -n job --record -- no-such-command
  hold last -n job --record
  same "$(past job 'map(.result) | join(" ")')" "running crashed overran failed succeeded"
  same "$(past job '.[3] | [.key, .exit_status, .period] | tojson')" '["key",3,null]'
  same "$(past job '.[4] | [.id, .host, .note] | join(" ")')" "web1 $(uname -n) "$'a\e[2Jb'
  same "$(past job '.[4] | .finished > .started')" true
  has "$(zklock history -n job | grep web1)" 'a\x1b[2Jb'
  same "$(look job '.last_success | tojson')" "$(past job '.[4] | del(.eviction) | tojson')"
}

@test "status dates the last success by its end, as check and the metric do" {
  zklock -n job --record -- true
  zk put "$ZKLOCK_ROOT/state/runs/job" "$(record | jq -c '(.last_run, .last_success).started_ms -= 7200000')"
  [[ $(zklock status | tail -n 1) =~ ^job\ +2h([0-9]m)?\ ago\ .*\ [0-9ms]+\ ago$ ]]
}

@test "history keeps the last 100 runs in 101 nodes, whatever is taken back or deleted" {
  for number in {1..104}; do zklock -n job --record --note "$number" -- true; done
  refuses 127 "cannot run" -n job --record -- no-such-command
  same "$(past job 'map(.note) | join(" ")')" "$(seq -s' ' 104 -1 5)"
  same "$(zk ls "$ZKLOCK_ROOT/state/runs/job" | wc -l)" 101
  (($(record | wc -c) < 1200))
  zk rm "$ZKLOCK_ROOT/state/runs/job/3"
  zklock -n job --record --note 105 -- true
  same "$(past job 'map(.note) | join(" ")')" "$(seq -s' ' 105 -1 6)"
}

@test "a recorded run costs six transactions, with its history" {
  own_sandbox
  export ZKLOCK_SESSION_TIMEOUT=10m
  zk put "$ZKLOCK_ROOT/locks/job" ""
  zklock -n job --record -- true
  one=$(zklock -n job --record -- printenv ZKLOCK_TOKEN)
  same $(($(zklock -n job --record -- printenv ZKLOCK_TOKEN) - one)) 6
}

@test "forget drops all that is stored, but no ticket, and no receipt of a hold that goes on" {
  zklock -n job --once key --order 7 -- true
  zklock acquire -n job --persist 1h --owner lost
  zklock evict -n job
  token=$(zklock acquire -n job --persist 1h)
  zklock -n other --once key -- true
  zklock forget -n job
  same "$(nodes '/(runs|orders)/job|/receipts/job/' | wc -l)" 1
  zklock check -n job --token "$token"
  zklock evict -n job
  refuses 76 "had lost it" release -n job --token "$token"
  refuses 0 "nothing is stored" forget -n job
  refuses 0 "nothing is stored" forget -n other --once unknown
  zklock -n other --once key -- touch ran
  [[ ! -e ran ]]
  zklock -n job --once key --order 1 -- touch ran
  [[ -e ran ]]
}

@test "forget refuses while a recorded run is going, and leaves it whole" {
  zklock -n job --once old -- true
  hold first -n job --once new --report report
  before=$(record)
  refuses 75 "a recorded run is going" forget -n job
  refuses 75 "a recorded run is going" forget -n job --once old
  same "$(record)" "$before"
  finish first
  same "$(jq .recorded report)" true
  zklock forget -n job --once old
  same "$(record | jq -c .once) $(past job length)" '["new"] 2'
}

@test "forget drops a damaged record but not a newer one, and outlives a lost reply" {
  for node in runs orders; do
    zk put "$ZKLOCK_ROOT/state/$node/job" '{"version":2}'
    refuses 78 "from a newer zklock" forget -n job
    zk put "$ZKLOCK_ROOT/state/$node/job" junk
    refuses 78 "drop it with zklock forget" -n job --order 1 --record -- touch ran
    zklock forget -n job
  done
  zk put "$ZKLOCK_ROOT/state/runs/job" junk
  refuses 78 "is damaged" history -n job
  refuses 78 "is damaged" check -n job --succeeded-within 1h
  refuses 78 "is damaged" forget -n job --once key
  start_relay
  relay lose reply multi
  same "$(zklock forget -z "$RELAY" -n job 2>&1)$(relay losses)" 1
  shows job .error null
}

@test "recipe: check alerts when a job has never succeeded, when it has stopped, and when ZooKeeper is down" {
  monitor=$(example docs/recipes.md --succeeded-within)
  run -76 sh -c "$monitor"
  run -1 zklock -n backup --record -- false
  run -76 sh -c "$monitor"
  zklock -n backup --record -- true
  run -1 zklock -n backup --record -- false
  sh -c "$monitor"
  for hours in '25 0' '27 76' '-1 76'; do
    meddle MEDDLE_SKEW=$((${hours% *} * 3600))
    run "-${hours#* }" "${MEDDLED[@]}" sh -c "$monitor"
  done
  reserve_dead_port
  ZKLOCK_SERVERS=127.0.0.1:$DEAD ZKLOCK_CONNECT_TIMEOUT=0.3 run -69 sh -c "$monitor"
}

@test "real parsers read the metrics, and get each name back" {
  names=(plain 'a "b" \n c' $'two\nlines' 'x"} 1 #' größe $'\e[2J' $'\xff' $'\xfe' '\xff')
  for name in "${names[@]}"; do zklock -n "$name" --record -- true; done
  hold first -n plain
  join second plain
  zk put "$ZKLOCK_ROOT/state/runs/broken" junk
  run -1 zklock -n failing --record -- false
  zklock status --prometheus >zklock.prom
  promtool check metrics <zklock.prom
  "$PYTHON" - "${names[@]}" <<'END'
import os, sys, time, urllib.parse
from prometheus_client.parser import text_string_to_metric_families

values = {}
for family in text_string_to_metric_families(open("zklock.prom", encoding="utf-8").read()):
    for sample in family.samples:
        encoded = sample.labels.get("encoded")
        name = os.fsdecode(urllib.parse.unquote_to_bytes(encoded)) if encoded else sample.labels["name"]
        assert values.setdefault((family.name, name), sample) is sample
value = lambda metric, name: values["zklock_" + metric, name].value
for name in sys.argv[1:]:
    assert abs(value("last_success_timestamp_seconds", name) - time.time()) < 600, name
    assert value("holders", name) == value("waiters", name) == (name == "plain"), name
assert value("last_success_timestamp_seconds", "failing") == 0 < value("last_run_timestamp_seconds", "failing")
assert (value("unreadable", "broken"), value("unreadable", "failing")) == (1, 0)
END
  script -qec 'zklock status --prometheus' /dev/null >screen </dev/null
  has "$(<screen)" 'name="\x1b[2J"'
}
