# The first guarantee, for any way of running zklock. A test file supplies "launch ARGUMENTS...", which starts it
# and sets $FRONT, and may supply "dismiss", which ends it again.

# with_each_command SESSION_TIMEOUT FAULT: inflicts the fault on a lock's holder, and then on a leader.
with_each_command() {
  local common=(-n job -z "$RELAY" --root "$ZKLOCK_ROOT" --session-timeout "$1" --kill-after 0.2)
  local tree=(-- probe log holder deaf hidden brood)
  contest_under "$2" "${common[@]}" "${tree[@]}"
  contest_under "$2" leader "${common[@]}" --on-demote 'probe log holder for=0; touch demoted' "${tree[@]}"
  [[ -e demoted ]]
}

contest_under() {
  rm -f next.stop
  : >log
  chmod a+w log
  launch "${@:2}"
  eventually logged holder
  join next job
  "$1"
  eventually logged next
  outlives next 0.2
  took_turns holder next
  # A candidate would stand again.
  dismiss
  relay heal
  finish next
  eventually no_tickets job
}

dismiss() {
  kill -CONT "$FRONT" 2>/dev/null || true
  kill "$FRONT" 2>/dev/null || true
  eventually not alive "$FRONT"
}

cut_off() { relay silence; }
kill_front() { kill -KILL "$FRONT"; }
kill_keeper() { kill -KILL "$(keeper_of "$FRONT")"; }
stop_both() { kill -STOP "$FRONT" "$(keeper_of "$FRONT")"; }
evict() { zklock evict -n job; }
