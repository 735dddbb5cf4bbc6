#!/usr/bin/env bats
# A signal that is sent to more than zklock alone arrives once, and one that has missed the command still arrives.
load helpers

# count WORDS...: starts them, with the program that notes each signal as the last words.
count() {
  rm -f ready signals stop
  start holder "$@" "$PYTHON" "$SUPPORT/count_signals.py" stop
  eventually test -e ready
  WITNESS_PARENT=$(eventually pgrep -P "$holder" -x zk-witness)
  WITNESS=$(eventually pgrep -P "$WITNESS_PARENT")
}

descendants() {
  local child
  for child in $(pgrep -P "$1" || true); do echo "$child" && descendants "$child"; done
}

# heard SIGNALS...: and no other before the USR2 that is sent to zklock alone, behind them.
heard() {
  eventually lines signals $#
  kill -USR2 "$holder"
  eventually grep -q USR2 signals
  same "$(xargs <signals)" "$* SIGUSR2"
  touch stop
  eventually not alive "$holder"
}

@test "each signal to the whole process group reaches the command once" {
  count zklock -n job --
  expected=()
  for signal in TERM HUP INT QUIT USR1 TERM; do
    kill "-$signal" -- "-$holder"
    expected+=("SIG$signal")
    eventually lines signals "${#expected[@]}"
  done
  heard "${expected[@]}"
}

@test "a descendant that the group's TERM has reached gets no second when its parent ends; any other gets its first" {
  count zklock -n job --kill-after 1h -- sh -c 'setsid flock apart sleep 60 & true && "$@"; :' sh
  eventually not flock -n apart true
  kill -TERM -- "-$holder"
  # That one has had its TERM from zklock, in the same pass as any other.
  eventually flock -n apart true
  kill -USR2 "$(<ready)"
  eventually grep -q USR2 signals
  touch stop
  ends "$holder" 143
  same "$(grep -v CONT signals | sort | xargs)" "SIGTERM SIGUSR2"
}

@test "a command that has left the group gets the group's signal from zklock" {
  count zklock -n job -- setsid
  kill -TERM -- "-$holder"
  heard SIGTERM
}

@test "a command with --stop-signal gets that too" {
  count zklock -n job --stop-signal USR1 --
  kill -TERM -- "-$holder"
  eventually lines signals 2
  # If both are pending, the kernel gives the lower number first.
  sort -o signals signals
  heard SIGTERM SIGUSR1
}

@test "a TERM to each process, as a service manager sends it, reaches the command once" {
  count zklock -n job -- setsid
  # Stopped, the front hears of it only when all have had it, however busy the machine is.
  kill -STOP "$holder"
  # shellcheck disable=SC2046
  kill -TERM "$holder" $(descendants "$holder")
  kill -CONT "$holder"
  eventually grep -q CONT signals
  heard SIGTERM SIGCONT
}

@test "a TERM to zklock's own processes alone still reaches the command" {
  count zklock -n job --
  own=("$WITNESS" "$WITNESS_PARENT" "$(keeper_of "$holder")" "$holder")
  env kill -TERM "${own[@]}"
  heard SIGTERM
  count zklock -n job --
  pkill -TERM --session "$holder" -f zklock.-n
  heard SIGTERM
  count zklock -n job --
  # shellcheck disable=SC2046
  kill -TERM $(pgrep -P "$holder") "$holder"
  heard SIGTERM
}

@test "so does one to zklock after its witness was signalled, stopped or killed" {
  for signal in TERM STOP KILL; do
    count zklock -n job --
    env kill "-$signal" "$WITNESS" "$WITNESS_PARENT" || [[ $signal == KILL ]]
    kill -TERM "$holder"
    heard SIGTERM
  done
}
