#!/usr/bin/env bats
# --from, --period, the periods that history shows as missed, and the recipes that use them.
load helpers
load clocks

setup() {
  common_setup
  at_half_past_noon
  for program in backup report archive; do tool "$program" 'printenv ZKLOCK_PERIOD >>runs; test ! -e hang || exec probe log hung until=hung.stop'; done
}

missed() { zklock history -n "$1" --json | jq -r '.missed | join(" ")'; }

@test "recipe: the backup catches up once when the first host is back, and nothing piles up" {
  travel_in_time
  line=$(cron_line docs/recipes.md '*/10 * * * *')
  for time in '05 04:30' '05 23:50' '06 00:00' '06 04:20'; do at "2027-05-$time" sh -c "$line"; done
  it_is '2027-05-06 09:10'
  touch hang
  start hung "${MEDDLED[@]}" sh -c "exec $line"
  eventually logged hung
  rm hang
  for time in 09:10 09:20 09:30; do at "2027-05-06 $time" sh -c "$line"; done
  queued backup 1
  run -75 at '2027-05-07 04:30' sh -c "${line/ -- / --nonblock -- }"
  finish hung
  for time in 04:40 04:50; do at "2027-05-07 $time" sh -c "$line"; done
  same "$(cut -c 9-16 runs | xargs)" "05T04:30 06T04:30 07T04:30"
}

@test "the catch-up line runs once on the days on which its time is skipped, and repeated" {
  travel_in_time
  for time in 03-27T02:30+01 03-28T01:50+01 03-28T03:{0,3}0+02 10-31T02:{2,3}0+02 10-31T02:{0,3}0+01 11-01T02:30+01; do
    at "2027-$time" zklock -n job --every 1d --from 02:30 -- backup
  done
  same "$(cut -c 6-16,20-22 runs | xargs)" "03-27T02:30+01 03-28T03:00+02 10-30T02:30+02 10-31T02:30+02 11-01T02:30+01"
}

@test "recipe: history shows that Tuesday had no run, --period runs it, and tonight's run is not affected" {
  travel_in_time
  line=$(cron_line docs/recipes.md '*/10 * * * *')
  for day in 04 06; do at "2026-05-$day 04:30" sh -c "$line"; done
  same "$(missed backup)" 2026-05-05T04:30:00+02:00
  columns() { awk '{ print $3, $5 }'; }
  same "$(zklock history -n backup | columns)" "$(example docs/recipes.md ' missed ' | columns)"
  for _ in 1 2; do at '2026-05-07 04:31' sh -c "$(example docs/recipes.md '--period 2026')"; done
  same "$(missed backup)" ""
  at '2026-05-07 04:40' sh -c "$line"
  at '2026-05-20 04:30' sh -c "$line"
  same "$(zklock history -n backup | sed -nE 's/.* missed +- +//p' | xargs)" "2026-05-19T04:30:00+02:00 - ... 10 more - 2026-05-08T04:30:00+02:00 -"
  same "$(TZ=America/Lima missed backup)" "$(missed backup)"
  "${MEDDLED[@]}" sh -c "$(example docs/recipes.md '.missed')"
  same "$(missed backup)" ""
  same "$(cut -c 9-10 runs | xargs)" "04 06 05 07 20 $(echo {08..19})"
}

@test "recipe: --period previous makes up for an hour, unless that has succeeded" {
  tool invoice 'backup; test -e mended'
  line=$(example docs/recipes.md '--period previous')
  run -1 sh -c "$line"
  run -75 zklock -n billing --every 1h --period previous --attempts 1 -- invoice
  touch mended
  for _ in 1 2; do sh -c "$line"; done
  zklock -n billing --every 1h -- invoice
  sh -c "$line"
  same "$(cut -c 12-13 runs | xargs)" "11 11 12"
}

@test "manual: the example of --from and --period runs each of two days once" {
  for _ in 1 2; do sh -ec "$(example man/zklock.1 '--period previous')"; done
  same "$(cut -c -16 runs | xargs)" "$(date -I)T04:30 $(date -I -d yesterday)T04:30"
}

@test "--period of the current period uses up that one, and of another calendar none" {
  zklock -n job --every week --period "$(date -I)" -- backup
  zklock -n job --every 1d --period "$(date -Iseconds)" -- backup
  zklock -n job --every 1d -- touch ran
  zklock -n job --every 1h -- backup
  same "$(wc -l <runs)" 3
  [[ ! -e ran ]]
}

@test "two backfills of one period wait for the lock beyond that period, and one runs" {
  hold first -n job
  for call in a b; do start "$call" zklock -n job --every 1s --period 2026-01-01T12:00:00Z -- backup; done
  eventually queued job 3
  outlives first 1.2
  finish first
  for call in a b; do ends "${!call}" 0; done
  same "$(date -ud "$(<runs)" +%FT%T)" 2026-01-01T12:00:00
}

@test "recipe: a random delay across midnight gives one run each night" {
  travel_in_time
  line=$(cron_line docs/recipes.md shuf)
  tool sleep 'test "$1" -le 1200 && echo $(($(cat clock) + DELAY)) >clock.new && mv clock.new clock'
  for night in '05 10 1190' '06 1190 1200' '07 0 599'; do
    for delay in ${night#* }; do at "2027-05-${night%% *} 23:50" env "DELAY=$delay" sh -c "$line"; done
  done
  same "$(cut -c 9-16 runs | xargs)" "05T23:50 06T23:50 07T23:50"
}

@test "recipe: a weekly call runs every second week, through a change of the clock" {
  travel_in_time
  line=$(cron_line docs/recipes.md '--every 2w')
  for sunday in 03-{14,21,28} 04-{04,18,25}; do at "2027-$sunday 03:00" sh -c "$line"; done
  same "$(past archive 'map(.started[5:10]) | reverse | join(" ")')" "03-14 03-28 04-18 04-25"
  same "$(cut -c 6-16 runs | xargs)" "03-14T03:00 03-28T03:00 04-11T03:00 04-25T03:00"
}

# Each host waits for the lock of A, or has left that of B to the one that runs A.
all_have_called() {
  queued extract 3 || { queued extract 1 && (($(ps -o stat= -p "$a,$b,$c" | grep -c '^[^Z]') == 1)); }
}

# pipeline MARK TIME SECONDS: three hosts run that recipe, and so much time passes while one of them extracts.
pipeline() {
  tool extract 'probe log extract until=go; echo "extract $ZKLOCK_PERIOD" >>runs; test ! -e broken'
  tool load 'echo "load $ZKLOCK_PERIOD" >>runs'
  it_is "$2"
  rm -f go statuses
  for host in a b c; do start "$host" "${MEDDLED[@]}" sh -c "$(cron_line docs/recipes.md "$1")"; done
  eventually all_have_called
  it_is "$2" "$3"
  touch go
  for host in a b c; do wait "${!host}" && echo 0 || echo $?; done >statuses
}

@test "recipe: B runs once A has succeeded, and not at all if A has failed" {
  travel_in_time
  pipeline '0 2 * * *' '2027-05-05 02:00' 60
  same "$(xargs <statuses)" "0 0 0"
  touch broken
  pipeline '0 2 * * *' '2027-05-06 02:00' 60
  same "$(sort statuses | xargs)" "1 75 75"
  same "$(cut -dT -f1 runs | xargs)" "extract 2027-05-05 load 2027-05-05 extract 2027-05-06"
}

@test "recipe: B keeps to A's period though A runs past midnight" {
  travel_in_time
  pipeline '0 22 * * *' '2027-05-05 22:00' 10800
  touch broken
  pipeline '0 22 * * *' '2027-05-06 22:00' 10800
  grep -qx 1 statuses
  same "$(cut -dT -f1 runs | xargs)" "extract 2027-05-05 load 2027-05-05 extract 2027-05-06"
}

@test "recipe: hosts reboot one at a time, after a pause, and leave no waiter for after the window" {
  crontab=$(example docs/recipes.md @reboot | sed 's|/run/reboot-required|$HOST.required|')
  window=$(head -n 1 <<<"$crontab" | cut -d' ' -f6-)
  boot=$(sed -n 's/^@reboot //p' <<<"$crontab")
  tool hostname 'echo $HOST'
  tool systemctl 'test $1 = reboot && rm $HOST.required; echo $HOST >>reboots'
  tool healthy 'test $HOST != b'
  cron_fires() { for host in a b c; do HOST=$host sh -c "$window" >>mail 2>&1 || true; done; }
  boots() { start "$1" env "HOST=$1" sh -c "sleep() { probe log $1 until=$1.stop; }; $boot"; }
  touch {a,b,c}.required
  cron_fires
  boots a
  cron_fires
  queued reboot 1
  same "$(<reboots)" a
  finish a
  cron_fires
  touch b.stop
  boots b
  ends "$b" 1
  cron_fires
  same "$(xargs <reboots) $(<mail)" "a b "
}

@test "-v names the period and the zone" {
  run -0 env TZ=Asia/Kathmandu zklock -v -n job --every '2 Weeks' --from 'Sun 3:00' --period 2026-12-01 -- true
  has "$output" "from 2026-11-29T03:00:00+05:45 to 2026-12-13T03:00:00+05:45, in the time zone Asia/Kathmandu"
}

@test "a --from or --period that makes no sense is refused before anything is created" {
  refuses 64 "--from without --every" -n job --from 04:30 -- touch ran
  refuses 64 "--period without --every" -n job --min-interval 1h --period previous -- touch ran
  refuses 64 "write a local time like 04:30" -n job --every 1d --from 4.30 -- touch ran
  refuses 64 "whole weeks" -n job --every 1d --from 'sun 03:00' -- touch ran
  refuses 64 "write previous, or a date" -n job --every 1d --period yesterday -- touch ran
  refuses 64 "lies ahead" -n job --every 1d --period "$(date -I -d tomorrow)" --force -- touch ran
  no_nodes
}
