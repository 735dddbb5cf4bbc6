#!/usr/bin/env bats
# A period runs once, or somebody is told.
load helpers
load clocks

setup() {
  common_setup
  at_half_past_noon
  tool job 'printenv ZKLOCK_PERIOD >>runs'
}

# about_to_exec NAME OPTIONS...: a call whose start is recorded, and whose command waits for "rm parked".
about_to_exec() {
  touch parked
  meddle MEDDLE_NO_EXEC="$PWD/parked"
  start first "${MEDDLED[@]}" zklock -n "$@"
  eventually shows "$1" .last_run.result running
}

@test "--force before the period's run is refused, and --period previous repeats last night's" {
  travel_in_time
  run -1 at '2027-05-05 04:30' zklock -n job --every 1d -c 'job; false'
  run -64 at '2027-05-06 03:00' zklock -n job --every 1d --force -- job
  has "$output" "--period previous"
  at '2027-05-06 03:00' zklock -n job --every 1d --period previous -- job
  at '2027-05-06 03:00' zklock -n job --every 1d --period previous --force -- job
  at '2027-05-06 04:30' zklock -n job --every 1d -- job
  same "$(cut -c 9-10 runs | xargs)" "05 05 05 06"
}

@test "a run under --record, --once or a forced --order neither uses up a period, nor hides its run" {
  others() {
    zklock -n job --record -- true
    zklock -n job --once "$1" -- true
    zklock forget -n job --once "$1"
    zklock -n job --order 1 --force -- true
  }
  others a
  refuses 64 "has had no run" -n job --every 1d --force -- touch ran
  zklock -n job --every 1d -- job
  others b
  zklock -n job --every 1d -- job
  zklock -n job --every 1d --retry-failed -- job
  same "$(wc -l <runs)" 1
}

@test "if the first host cannot execute the command, another runs it" {
  touch not-executable
  count=0
  for case in '127 missing --every=1d' '126 ./not-executable --min-interval=1h' '127 missing --every=1d --persist=1h'; do
    read -ra words <<<"$case"
    name=job$((++count))
    about_to_exec "$name" "${words[@]:2}" -- "${words[1]}"
    start second zklock -n "$name" "${words[2]}" --nonblock --connect-timeout 1m -c "echo $name >>runs"
    start third zklock -n "$name" "${words[2]}" -c "echo $name >>runs"
    eventually queued "$name" 3
    rm parked
    ends "$first" "${words[0]}"
    ends "$second" 0
    ends "$third" 0
  done
  same "$(xargs <runs)" "job1 job2 job3"
}

@test "if the first host's command is killed before it has begun, another runs it" {
  about_to_exec job --every 1d -- touch ran
  start second zklock -n job --every 1d -- job
  eventually queued job 2
  kill -KILL "$(pgrep -P "$(keeper_of "$first")")"
  ends "$second" 0
  [[ ! -e ran && -s runs ]]
}

@test "the others skip as soon as the command has begun, also for a run that is only recorded" {
  zklock -n b --min-interval 1h -- true
  zk put "$ZKLOCK_ROOT/state/runs/b" "$(zk get "$ZKLOCK_ROOT/state/runs/b" | jq -c '(.last_run, .last_success).started_ms = 1')"
  for options in 'a --every=1d --every=1d' 'b --record --min-interval=1h'; do
    read -r name its theirs <<<"$options"
    about_to_exec "$name" "$its" -- probe log "$name" until=stop
    start second zklock -n "$name" "$theirs" --nonblock --connect-timeout 1m -- touch ran
    eventually queued "$name" 2
    rm parked
    ends "$second" 0
    shows "$name" .last_run.result running
  done
  [[ ! -e ran ]]
}

@test "if a host dies as it starts the command, the others neither skip nor run, and say so" {
  start_relay
  about_to_exec job --every 1d -z "$RELAY" --session-timeout 3s --id web1 -- job
  host_dies "$first"
  refuses 75 "web1 was lost as it started a run" -n job --every 1d -- touch ran
  zklock -n job --every 1d --force -- job
  zklock -n job --every 1d -- touch ran
  same "$(wc -l <runs)" 1
  [[ ! -e ran ]]
}

@test "a call whose period a faster clock has passed over says so, and one whose period has run skips" {
  travel_in_time
  for minute in 00 01 03; do at 2027-05-06T10:00 env MEDDLE_SKEW=$((10#$minute * 60)) zklock -n job --every 1m -- job; done
  for minute in 00 01; do at "2027-05-06T10:$minute" zklock -n job --every 1m -- job; done
  run -75 at 2027-05-06T10:02 zklock -n job --every 1m -- job
  has "$output" "a later period has run"
  at 2027-05-06T10:02 zklock -n job --every 1m --period "${output##* }" -- job
  same "$(cut -c 15-16 runs | xargs)" "00 01 03 02"
}

@test "a time zone that cannot be loaded is refused, but only for --every" {
  mkdir empty
  for zone in Europe/London :Europe/London CET Etc/GMT+5; do
    TZDIR=empty TZ=$zone refuses 78 "install tzdata" -n job --every month -- touch ran
  done
  for zone in Europe/Londn europe/london Europe 'Europe/London ' $'Europe/London\r' +02:00 /etc/passwd; do
    TZ=$zone refuses 78 "cannot be loaded" -n job --every month -- touch ran
  done
  no_nodes
  for zone in '' UTC Etc/UTC GMT UTC0 '<+03>-3' CET-1CEST,M3.5.0,M10.5.0/3 :/usr/share/zoneinfo/Asia/Tokyo; do
    TZDIR=empty TZ=$zone zklock -n "in [$zone]" --every month -- job
  done
  TZ=Europe/Londn zklock -n job --min-interval 1h -- true
  same "$(wc -l <runs)" 8
}

@test "so is an /etc/localtime that leads nowhere, while none at all means UTC" {
  need_root
  need "a mount namespace" unshare --mount true
  with_localtime() {
    unshare --mount sh -c 'mount -t tmpfs tmpfs /etc && eval "$0" && exec env -u TZ zklock -v -n "$1" --every 1d -- job' "$@"
  }
  run -78 with_localtime 'ln -s /missing/zoneinfo/Europe/London /etc/localtime' a
  has "$output" "'Europe/London' cannot be loaded"
  run -0 with_localtime 'ln -s /usr/share/zoneinfo/Asia/Tokyo /etc/localtime' b
  has "$output" "in the time zone Asia/Tokyo"
  run -0 with_localtime true c
  has "$output" "in the time zone UTC"
  same "$(cut -c 20- runs | xargs)" "+09:00 Z"
}

@test "a CRON_TZ that is not the zone in force is refused, in winter too" {
  meddle MEDDLE_SKEW=$(($(date -d 2027-01-15 +%s) - $(date +%s)))
  for zone in Europe/London Europe/Londn; do
    run -78 "${MEDDLED[@]}" TZ=UTC CRON_TZ=$zone zklock -n job --every month -- touch ran
    has "$output" "CRON_TZ is '$zone', but periods go by the time zone 'UTC'; set TZ"
  done
  for zone in Asia/Tokyo JST-9 ''; do
    same "$(TZ=Asia/Tokyo CRON_TZ=$zone zklock -n "in [$zone]" --every month -c 'job; echo $TZ')" Asia/Tokyo
  done
  same "$(cut -c 20- runs | uniq -c | xargs)" "3 +09:00"
}

@test "of hosts in three zones one runs a daily job, until --force changes the zone" {
  travel_in_time
  noon() { at 2027-01-"$1"T12:00Z env TZ="$2" zklock -n job --every 1d "${@:3}" -- job; }
  noon 05 Asia/Tokyo
  zklock -n job --record -- true
  run -78 noon 05 Europe/Berlin
  has "$output" "at UTC+09:00, where this host's was at UTC+01:00"
  run -78 noon 05 UTC
  run -78 noon 06 UTC --period previous --force
  run -0 noon 06 Europe/Berlin --force
  has "$output" "changing the time zone"
  noon 06 Europe/Berlin
  run -78 noon 07 Asia/Tokyo
  noon 07 Europe/Paris
  same "$(cut -c 9-10,20- runs | xargs)" "05+09:00 06+01:00 07+01:00"
}

@test "a lock that only has runs of --period keeps to one zone too" {
  for_date() { TZ=$1 zklock -n job --every 1d --period 2026-01-05T10:00:00Z "${@:2}" -- job; }
  for_date Asia/Tokyo
  for zone in Europe/Berlin UTC; do run -78 for_date $zone; done
  for_date UTC --force
  for_date UTC
  same "$(cut -c 20- runs | xargs)" "+09:00 Z"
}

@test "neither daylight saving time is a mismatch, nor a zone whose periods line up" {
  travel_in_time
  for date in 03-27 03-28 03-29 10-30 10-31 11-01; do at "2027-$date 04:30" zklock -n job --every 1d -- job; done
  same "$(wc -l <runs)" 6
  for zone in Asia/Tokyo Europe/Berlin UTC; do "${MEDDLED[@]}" TZ=$zone zklock -n hourly --every 1h -- job; done
  run -78 "${MEDDLED[@]}" TZ=Asia/Kolkata zklock -n hourly --every 1h -- job
  same "$(wc -l <runs)" 7
}

@test "--every and --from can change host by host, though the first host's clock is ahead" {
  travel_in_time
  old=(zklock -n job --every 1d -- job)
  new=(zklock -n job --every 1d --from 04:30 -- job)
  at '2027-05-05 04:28' env MEDDLE_SKEW=120 "${old[@]}"
  at '2027-05-05 04:30' "${new[@]}"
  at '2027-05-06 04:30' "${new[@]}"
  at '2027-05-06 04:31' "${old[@]}"
  for time in 04:45 05:00; do at "2027-05-06 $time" zklock -n job --every 1h -- job; done
  at '2027-05-06 05:01' zklock -n job --every week -- job
  same "$(cut -c 9-16 runs | xargs)" "05T00:00 06T04:30 06T05:00"
}

@test "a trigger that fires a moment early waits for its period, and runs for that" {
  travel_in_time
  for time in 10:00:00 10:59:59 12:00:00; do at "2027-05-06 $time" zklock -n job --every 1h --nonblock -- job; done
  before=${EPOCHREALTIME/./}
  at '2027-05-06 12:59:58' zklock -n job --every 1h -w 30 -- job
  ((${EPOCHREALTIME/./} - before >= 2000000))
  at '2027-05-06 13:59:57' zklock -n job --every 1h -- job
  same "$(cut -c 12-13 runs | xargs)" "10 11 12 13"
}

@test "--every and -w outlast an outage at their start, and say so once; --connect-timeout ends that" {
  zklock acquire -n held --persist 1h --owner me
  start_relay
  relay silence
  export ZKLOCK_SERVERS=$RELAY
  start daily zklock -n job --every 1d -- job
  start waiting zklock -n other -w 1h -- true
  start releasing zklock release -n held --owner me -w 1h
  start plain zklock -n other -- touch ran
  start hasty zklock -n job --every 1d --nonblock -- touch ran
  start short zklock -n job --every 2s -- touch ran
  start limited zklock -n job --every 1d -w 1h --connect-timeout 1 -- touch ran
  for call in plain hasty short limited; do ends "${!call}" 69; done
  for call in daily waiting releasing; do eventually grep -q "still trying" "$call.err"; done
  relay heal
  for call in daily waiting releasing; do ends "${!call}" 0; done
  same "$(cat {daily,waiting,releasing,plain,hasty,short,limited}.err | wc -l) $(wc -l <runs)" "7 1"
  [[ ! -e ran ]]
}

@test "a record of 0.4.0 tells its zone, its periods, and a success that failures have pushed out" {
  travel_in_time
  zk put "$ZKLOCK_ROOT/state/runs/job" <"$PROJECT/tests/fixtures/v1/runs-pushed-out.json"
  run -78 at '2027-05-06 12:00' env TZ=UTC zklock -n job --every 1d -- job
  at '2027-05-06 12:00' zklock -n job --every 1d --retry-failed -- job
  at '2027-05-06 12:00' zklock -n job --every 1d --from 04:30 -- job
  at '2027-05-06 05:30' zklock -n job --every 1h -- job
  at '2027-05-07 04:30' zklock -n job --every 1d --from 04:30 -- job
  same "$(<runs)" 2027-05-07T04:30:00+02:00
}

@test "a success settles its period however many runs fail after it" {
  zklock -n job --every 1d -- job
  for _ in {1..102}; do zklock -n job --every 1d --force -- false || (($? == 1)); done
  zklock -n job --every 1d --retry-failed -- job
  zklock -n job --every 1d --period "$(date -I)" -- job
  same "$(wc -l <runs)" 1
  refuses 64 "older than the history" -n job --every 1d --period previous -- touch ran
  zklock -n job --every 1d --period previous --force -- job
  same "$(wc -l <runs)" 2
}
