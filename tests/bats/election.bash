# For the tests of elections.

# stand TAG OPTIONS...: a candidate whose hooks each add a line to the file "hooks".
stand() {
  local note="echo \"$1 %s \$ZKLOCK_REASON \$ZKLOCK_LEADER\" | xargs >>hooks"
  start "$1" zklock leader -n job --id "$1" --on-elect "${note/\%s/elect}" --on-demote "${note/\%s/demote}" \
    --on-follow "${note/\%s/follow}" "${@:2}"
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
