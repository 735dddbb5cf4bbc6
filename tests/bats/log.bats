#!/usr/bin/env bats
# What a call tells as it goes: --log, a long wait in CI, and the end of a leader's daemon.
load helpers
load election

setup() {
  common_setup
  export ZKLOCK_LOG=$PWD/events
}

# told [FILTER]: by default, the events so far.
told() { jq -r "${1:-.event}" events | xargs; }
has_told() { [[ -e events && $(told "${@:2}") == "$1" ]]; }

@test "a run, a wait, a skip and a busy lock, each with time, name, id and token" {
  hold holder -n job --id holder --note why
  run -75 zklock -n job --id busy --nonblock -- true
  join next job
  eventually has_told "acquired busy waiting"
  token=$(look job '.holders[0].token')
  finish holder next
  for _ in 1 2; do zklock -n job --id once --once key -c 'exit 0'; done
  same "$(jq -rs 'sort_by(.time) | group_by(.id)[] | "\(.[0].id):\(map(.event) | join(","))"' events | xargs)" \
    "busy:busy holder:acquired,released next:waiting,acquired,released once:acquired,released,skipped"
  same "$(told 'select(.id == "holder") | .name, .token, .pid, .note // .exit_status')" "job $token $holder why job $token $holder 0"
  has "$(told 'select(.id == "busy") | .token, .reason')" "null cannot take lock job: held by holder"
  jq -se 'all(.time | sub("\\.\\d+"; "") | fromdate - now | fabs < 600)' events
}

@test "each lock of a call has its lines; a failure that is kept, and an outage, say so" {
  zklock -n a -n b -c 'echo "a $ZKLOCK_TOKEN b $ZKLOCK_TOKEN_2"' >tokens
  same "$(told '.name, .token')" "$(<tokens) $(<tokens)"
  rm events
  hold both -n a -n b --on-loss continue
  ZKLOCK_LOG='' zklock evict -n b --force
  eventually has_told "a b" 'select(.event == "lost") | .name'
  finish both
  rm events
  run -3 zklock -n job --keep-on-failure -c 'exit 3'
  reserve_dead_port
  run -69 zklock -n job -z "127.0.0.1:$DEAD" --connect-timeout 0.2 -- true
  same "$(told)" "acquired kept unreachable"
}

@test "an eviction, a cut, and the KILL of either process each leave their line" {
  hold evicted -n job
  zklock evict -n job --note 'it hangs' --log evictors
  ends "$evicted" 76
  has "$(<evicted.err)" "evicted by $(id -un)@$HOSTNAME (it hangs)"
  has "$(told 'select(.event == "evicted") | .reason')" "(it hangs)"
  same "$(jq -r '.event, .note' evictors | xargs)" "evicting it hangs"
  hold front -n job
  kill -KILL "$front"
  eventually has_told "acquired evicted acquired lost"
  rm events
  hold keeper -n job
  kill -KILL "$(keeper_of "$keeper")"
  ends "$keeper" 76
  start_relay
  hold cut -n job -z "$RELAY" --session-timeout 2s
  relay silence
  ends "$cut" 76
  same "$(told)" "acquired lost acquired lost"
  has "$(told '.reason // empty')" "ZooKeeper has not confirmed"
}

@test "acquire: a release is no loss, with a process or without; and no pipe stays open" {
  token=$(zklock acquire -n job --pid $$ --log /dev/stdout | grep -v event)
  ZKLOCK_LOG='' zklock release -n job --token "$token"
  token=$(zklock acquire -n job --pid $$)
  ZKLOCK_LOG='' zklock release -n job --token "$token"
  eventually has_told "acquired released"
  zklock acquire -n job --pid $$
  ZKLOCK_LOG='' zklock evict -n job --force
  eventually has_told "acquired released acquired lost"
  rm events
  zklock acquire -n job --persist 1h --owner me
  zklock -n job --owner me -- true
  zklock release -n job --owner me
  same "$(told '.event, .step // empty')" "acquired acquired true released true released"
  zklock acquire -n job --persist 1h --owner me
  ZKLOCK_LOG='' hold step -n job --owner me
  zklock evict -n job
  run -76 zklock release -n job --owner me
  has "$(told)" "released acquired evicting evicted lost"
}

@test "a candidate's roles and hooks" {
  stand a
  eventually shows job '.holders[0].ready' true
  stand b --on-demote 'exit 0'
  eventually grep -q on-follow events
  kill "$a"
  ends "$a" 0
  eventually has_told "standby on-follow acquired elected on-elect leader" 'select(.id == "b") | .role // .hook // .event'
  same "$(told 'select(.id == "a") | .role // .hook // .event')" "acquired elected on-elect leader stepping down on-demote released"
}

@test "it has no argument and no password, and odd text stays one line of JSON" {
  export ZKLOCK_AUTH=alice:hunter2
  run -127 zklock -n $'a\n"b\xff' --id $'\e[2J' --note "$(printf '\1%.0s' {1..1024})" -- missing s3cret
  zklock -n job -c 'true s3cret'
  zklock leader -n job --on-elect 'true s3cret' -c 'true s3cret'
  ZKLOCK_AUTH=alice:hunter3 run -77 zklock -n job -- true s3cret
  not grep -E 's3cret|hunter|[^ -~]' events
  same "$(jq -c . events | wc -l) $(($(wc -L <events) < 4096))" "$(wc -l <events) 1"
  has "$(told)" denied
}

@test "lines from many callers stay whole, and a file that is rotated is made again" {
  seq 60 | xargs -P 20 -I {} zklock -n job --shared --id {} --note "$(printf 'x%.0s' {1..1000})" -- true
  eventually lines events 120
  same "$(jq -r .event events | sort | uniq -c | xargs)" "60 acquired 60 released"
  hold holder -n job
  eventually lines events 121
  mv events events.1
  finish holder
  eventually has_told released
}

@test "it is a flag, a variable and a config key, whose path starts from its file" {
  mkdir etc
  echo 'log = events' >etc/config
  env -u ZKLOCK_LOG zklock -n job --config etc/config -c 'cd / && zklock -n inner -- true'
  eventually lines etc/events 4
  ZKLOCK_LOG='' zklock -n job --config etc/config -- true
  zklock -n job --log /dev/stderr -- true 2>events
  same "$(told) $(wc -l <etc/events)" "acquired released 4"
  zklock -n job --log /dev/stdout -c 'zklock -n inner -- echo data >data'
  same "$(<data)" data
  refuses 64 "/dev/stdout or /dev/stderr" -n job --log - -- touch ran
}

# survives WORDS...: under them a call runs, and a job is dead before its lock moves.
survives() {
  run -3 "$@" zklock -n job -c 'exit 3'
  start_relay
  start holder "$@" zklock -n job -z "$RELAY" --session-timeout 2s -- probe log holder deaf brood
  eventually logged holder
  ZKLOCK_LOG='' join next job
  relay silence
  ends "$holder" 76
  passes_on_cleanly
}

@test "never two holders: a full disk ends no call, and gets no half line" {
  need_root
  mkdir disk
  # There is room for a part of one line.
  full=(unshare --mount sh -c 'mount -t tmpfs -o size=4k none disk && head -c 4090 /dev/zero >disk/events && { "$@"; status=$?; wc -c <disk/events; exit $status; }' sh)
  ZKLOCK_LOG=disk/events survives "${full[@]}"
  same "$output" "zklock: cannot write the log '$PWD/disk/events': No space left on device; going on without"$'\n4090'
}

@test "never two holders: nor does a FIFO that nobody reads, or that is full" {
  mkfifo events
  run -0 zklock -n job -- true
  has "$output" "nothing reads it"
  start cat_pid cat events
  is_waiting() { [[ $(ps -o comm=,state= -p "$cat_pid" | xargs) == "cat S" ]]; }
  eventually is_waiting
  zklock -n job -- sleep 0.2
  ends "$cat_pid" 0
  same "$(jq -r .event cat_pid.out | xargs)" "acquired released"
  start reader sh -c 'exec 4<>events; dd if=/dev/zero of=events oflag=nonblock bs=1; touch full; exec sleep 300'
  eventually test -e full
  survives env
}

@test "never two holders: nor does a syslog that has stalled; one that listens gets the lines" {
  need_root
  start syslog "$PYTHON" -uc 'import os, socket, time
own, other = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in "ab")
os.mkdir("dev")
own.bind("dev/log")
for _ in "ab":
    print(own.recv(4096).decode())
other.setblocking(False)
try:
    while other.sendto(b"x", "dev/log"):
        pass
except BlockingIOError:
    print("stalled")
time.sleep(300)'
  eventually test -e dev/log
  touch dev/null
  own_dev=(unshare --mount sh -c 'mount --bind /dev/null dev/null && mount --rbind dev /dev && exec "$@"' sh)
  export ZKLOCK_LOG=' Syslog '
  "${own_dev[@]}" zklock -n job -- true
  eventually grep -q stalled syslog.out
  same "$(sed -n 's/^<14>.* zklock: {/{/p' syslog.out | jq -r .event | xargs)" "acquired released"
  survives "${own_dev[@]}"
}

@test "in CI a wait says whom it waits for, after 5 s and at each change; elsewhere it is silent" {
  hold first -n job --id first
  for tag in a b c; do join "$tag" job; done
  CI=true join loud job
  CI=false join calm job
  CI=1 join quiet job -q
  eventually lines loud.err 1
  has "$(<loud.err)" "waiting for 'job', held by first ("
  [[ $(<loud.err) =~ number\ 4\ in\ line,\ after\ ([0-9]+)s$ ]]
  ((BASH_REMATCH[1] >= 5))
  finish first
  eventually grep -q "held by a .*number 3 in line" loud.err
  outlives a 1.5
  finish a b c loud calm quiet
  same "$(cat {a,calm,quiet}.err) $(($(wc -l <loud.err) <= 4))" " 1"
}

@test "a leader says so if its daemon crashes or goes into the background, and not if it ends well" {
  run -3 zklock leader -n job -q -c 'exit 3'
  same "$output" "zklock: giving up the leadership of 'job': its command exited with status 3"
  run -139 zklock leader -n job -q -c 'ulimit -c 0; kill -SEGV $$'
  has "$output" "its command died of signal 11"
  for daemon in 'setsid -f sleep 300' 'sleep 300 &'; do
    run -0 zklock leader -n job -q -c "$daemon"
    has "$output" "its command has gone into the background, as process"
  done
  prints_nothing sh -c "zklock leader -n job -q --on-elect 'sleep 300 &' --on-demote true -- true 2>&1"
  prints_nothing sh -c "zklock leader -n job -q -- zklock -n inner -- true 2>&1"
  start stopped zklock leader -n job -q -- probe log daemon
  eventually logged daemon
  kill -- "-$stopped"
  eventually not alive "$stopped"
  [[ ! -s stopped.err ]]
}
