#!/usr/bin/env bats
# Guarantee 4, exit statuses and signals.
load helpers

@test "invisible: arguments, input and output pass untouched, and zklock prints nothing" {
  run -0 zklock -n job -- printf '[%s]' '' 'a b' -n -- --help '*'
  same "$output" '[][a b][-n][--][--help][*]'
  same "$(echo in | zklock -n job -c 'cat; echo err >&2' 2>stderr) $(<stderr)" "in err"
}

@test "invisible: descriptors, signal mask, ignored signals, limits, umask, priority, group and directory" {
  cat >observe <<'END'
import os, resource
print(os.sched_getscheduler(0), os.sched_getparam(0), os.nice(0), open("/proc/self/timerslack_ns").read())
print(os.getcwd(), os.getpgrp(), os.getsid(0), os.umask(0), resource.getrlimit(resource.RLIMIT_NOFILE))
END
  survey() {
    ulimit -n 200
    umask 027
    local odd=(env '--ignore-signal=HUP,CHLD,PIPE,CONT' '--block-signal=USR1,TERM' "$@")
    "${odd[@]}" grep -E '^Sig(Pnd|Blk|Ign)|^ShdPnd' /proc/self/status
    "${odd[@]}" ls /proc/self/fd 7</dev/null <&- 2>&-
    nice -n 3 "${odd[@]}" "$PYTHON" observe
  }
  same "$(survey zklock -n job --)" "$(survey)"
}

@test "the command gets its name, its token and the connection settings" {
  ZKLOCK_SLOT=stale zklock -n job --session-timeout 7s -- env >seen
  grep -qx ZKLOCK_NAME=job seen
  grep -qx 'ZKLOCK_TOKEN=[0-9][0-9]*' seen
  grep -qx ZKLOCK_SESSION_TIMEOUT=7s seen
  not grep -q ZKLOCK_SLOT seen
}

@test "the exact exit status comes back" {
  for code in 0 1 2 75 255; do run "-$code" zklock -n job -c "exit $code"; done
  refuses 127 "cannot run 'no-such-command': No such file" -n job -- no-such-command
  touch plain
  refuses 126 "Permission denied" -n job -- ./plain
  no_tickets job
}

@test "if a signal ends the command, zklock ends by the same signal" {
  for signal in 2 9 11 13 15; do
    run "$PYTHON" -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
      env --default-signal zklock -n job -c "ulimit -c 0; kill -$signal \$\$"
    same "$output" "-$signal"
  done
}

@test "HUP, INT, QUIT, USR1 and USR2 each arrive once, and the lock is still held" {
  start holder zklock -n job -- "$PYTHON" "$SUPPORT/count_signals.py"
  eventually test -e ready
  count=0
  for signal in HUP INT QUIT USR1 USR2; do
    kill "-$signal" "$holder"
    eventually lines signals $((++count))
  done
  queued job 1
  kill "$holder"
  ends "$holder" 0
  same "$(xargs <signals)" "SIGHUP SIGINT SIGQUIT SIGUSR1 SIGUSR2"
}

@test "TSTP, TTIN, TTOU and CONT each arrive once, and zklock runs on with a command that does" {
  start holder zklock -n job -- "$PYTHON" "$SUPPORT/count_signals.py"
  eventually test -e ready
  count=0
  for signal in TSTP TTIN TTOU CONT; do
    kill "-$signal" "$holder"
    eventually lines signals $((++count))
  done
  kill "$holder"
  ends "$holder" 0
  same "$(xargs <signals)" "SIGTSTP SIGTTIN SIGTTOU SIGCONT"
}

@test "a forwarded TERM is not escalated: the lock is held while the command takes 2T to finish" {
  start holder zklock -n job --session-timeout 3s --kill-after 0.1 -- probe log holder deaf until=holder.stop
  eventually logged holder
  join next job
  kill "$holder"
  outlives holder 6
  finish holder next
  took_turns holder next
}

@test "after TERM, no descendant survives the release" {
  start holder zklock -n job --kill-after 0.3 -c 'probe log holder deaf brood; true'
  eventually logged holder
  join next job
  kill "$holder"
  ends "$holder" 143
  outlives next 0.2
  took_turns holder next
}

@test "never stuck: TERM, INT or HUP ends a waiter, leaving no ticket" {
  hold first -n job
  for signal in 15 2 1; do
    join waiter job
    kill "-$signal" "$waiter"
    ends "$waiter" $((128 + signal))
    same "$(tickets job | wc -l)" 1
  done
  not logged waiter
}

@test "never stuck: TERM ends a zklock that is still connecting" {
  start_relay
  relay silence
  start waiter zklock -z "$RELAY" --connect-timeout 1h -n job -- touch ran
  eventually relay_counts connections 1
  kill "$waiter"
  ends "$waiter" 143
  [[ ! -e ran ]]
}

@test "a signal that the caller ignored, or that is only a message, does not end a waiter" {
  hold first -n job
  start waiter nohup zklock -n job -- touch ran
  eventually queued job 2
  kill -HUP -- "-$waiter"
  kill -USR1 -- "-$waiter"
  finish first
  ends "$waiter" 0
  [[ -e ran ]]
}

@test "a stopped waiter lets others pass, and queues again when continued" {
  hold first -n job
  join sleeper job
  join last job
  kill -STOP -- "-$sleeper"
  eventually stopped "$sleeper"
  finish first last
  kill -CONT -- "-$sleeper"
  finish sleeper
  took_turns first last sleeper
}

@test "as PID 1: TERM ends a waiter, a signal's status is 128+n, and no zombie stays" {
  namespace=(unshare --map-root-user --pid --fork --kill-child --mount-proc)
  need "user namespaces" "${namespace[@]}" true
  hold first -n job
  start outer "${namespace[@]}" zklock -n job -- touch ran
  eventually queued job 2
  kill "$(pgrep -P "$outer")"
  ends "$outer" 143
  [[ ! -e ran ]]
  finish first
  run -137 "${namespace[@]}" zklock -n job -c 'kill -9 $$'
  "${namespace[@]}" zklock -n job --max-time 30 -c '(sleep 0.1 &); while pgrep -x sleep >/dev/null; do :; done'
}

@test "as PID 1: KILL ends the whole job at once, and the lock can stay until the session has expired" {
  namespace=(unshare --map-root-user --pid --fork --mount-proc)
  need "user namespaces" "${namespace[@]}" true
  start outer "${namespace[@]}" zklock -n job --session-timeout 10m -- flock alive probe log holder deaf brood
  eventually logged holder
  # Now and then the keeper outruns the kernel, ends the job and releases.
  kill -STOP "$(keeper_of "$(pgrep -P "$outer")")"
  kill -KILL "$(pgrep -P "$outer")"
  eventually flock -n alive true
  refuses 75 "held by" -n job -w 0.5 -- touch ran
}

@test "in a PID namespace that has the outer /proc, the tree is still found" {
  need "user namespaces" unshare --map-root-user --pid --fork true
  run -124 unshare --map-root-user --pid --fork zklock -n job --max-time 0.3 --kill-after 0 -- probe log holder deaf brood
  rm log
  start outer unshare --map-root-user --pid --fork sh -c 'zklock -n job -- probe log holder deaf brood; echo $?; sleep 60'
  eventually logged holder
  join next job
  kill -KILL "$(keeper_of "$(pgrep -P "$(pgrep -P "$outer")")")"
  passes_on_cleanly
  eventually grep -qx 76 outer.out
}

@test "with stderr closed, full or broken, the command runs and a loss still ends it" {
  zklock -v -n job -- touch ran 2>&-
  zklock -v -n job -- rm ran 2>/dev/full
  mkfifo pipe
  exec {pipe}<>pipe
  start_relay
  start holder sh -c "exec zklock -v -z $RELAY --session-timeout 3s -n job -c 'cat /dev/zero >&2 & probe log holder deaf' 2>pipe"
  eventually logged holder
  join next job
  relay silence
  ends "$holder" 76
  finish next
  took_turns holder next
  exec {pipe}>&-
}

@test "--max-time sends TERM, then KILL after --kill-after, and exits 124" {
  refuses 124 "--max-time (300ms) has passed" -n job --max-time 300ms -- sleep 60
  refuses 124 "--max-time" -n job --max-time 1 --kill-after 0.3 -c 'trap "echo >termed" TERM; while :; do sleep 1 & wait; done'
  [[ -e termed ]]
  zklock -n job --max-time 1h -- true
}
