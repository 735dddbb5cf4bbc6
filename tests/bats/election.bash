# For the tests of elections.

# stand TAG OPTIONS...: a candidate whose hooks each add a line to the file "hooks", unless they are given.
stand() {
  local hook options=("${@:2}")
  for hook in elect demote follow; do
    [[ " ${*:2} " == *" --on-$hook "* ]] ||
      options=("--on-$hook" "echo \"$1 $hook \$ZKLOCK_REASON \$ZKLOCK_LEADER\" | xargs >>hooks" "${options[@]}")
  done
  [[ " ${*:2} " == *" --id "* ]] || options=(--id "$1" "${options[@]}")
  start "$1" zklock leader -n job "${options[@]}"
}
noted() { [[ -e hooks ]] && grep -qx "$1" hooks; }
terms() { grep -v ' follow ' hooks | cut -d' ' -f1-3 | paste -sd,; }

# enter TAG OPTIONS...: the same, and waits until it leads or is in line.
enter() {
  stand "$@"
  eventually shows job "any(.waiters[], (.holders[] | select(.ready)); .pid == ${!1})" true
}
leads() {
  zklock check -q -z "$ZK_DIRECT" -n job --id "$1" || return $(($? == 76 ? 1 : 2))
}
leaders() { awk '$2 == "elect" { print $1 }' hooks | xargs; }

# shellcheck disable=SC2034
FENCE=(--fence 'echo "$ZKLOCK_ID fence $ZKLOCK_PREVIOUS_ID" >>hooks')
is_aside() { shows job "any(.aside[]; .id == \"$1\" and (.reason | contains(\"$2\")))" true; }

# fails_to_demote ID [NAME]: a term whose on-demote has failed, of a candidate that has then ended.
fails_to_demote() {
  start failing zklock leader -n "${2:-job}" --id "$1" --on-demote false
  eventually shows "${2:-job}" '.holders[0].ready' true
  kill "$failing"
  ends "$failing" 71
}

# crashes TAG OPTIONS...: a term whose host dies. Its ticket is deleted, as if that had expired.
crashes() {
  [[ ${RELAY:-} ]] || start_relay
  enter "$@" -z "$RELAY" --session-timeout 10m
  eventually leads "$1"
  host_dies "${!1}"
  zk rm "$ZKLOCK_ROOT/locks/job/$(tickets job | sed -n 1p)"
  relay reset
  relay heal
}
