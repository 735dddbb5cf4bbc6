# Completion for zklock. The options come from its --help, so they are always those of the installed version.

_zklock() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local commands=(leader status check evict acquire release) chosen=() candidates=() table value word i
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]]; then
      _command_offset $((i + 1))
      return
    fi
    [[ " ${commands[*]} " == *" ${COMP_WORDS[i]} "* ]] && chosen=("${COMP_WORDS[i]}")
  done
  table=$(zklock "${chosen[@]}" --help | grep -E '^ +-' | cut -c 3-34 | tr -d ,)
  value=$(awk -v option="$previous" '$NF !~ /^-/ { for (i = 1; i < NF; i++) if ($i == option) print $NF }' <<<"$table")
  case $value in
  NAME) mapfile -t candidates < <(zklock status --names --connect-timeout 1 2>/dev/null) ;;
  STYLE) candidates=(curator curator-rw curator-latch kazoo) ;;
  FILE) compopt -o default ;;
  *'|'*) IFS='|' read -ra candidates <<<"$value" ;;
  '')
    mapfile -t candidates < <(grep -oE -- '--[a-z-]+' <<<"$table")
    ((${#chosen[@]})) || candidates+=("${commands[@]}")
    ;;
  esac
  # Not compgen -W, which would expand whatever is in a lock's name.
  COMPREPLY=()
  for word in "${candidates[@]}"; do
    printf -v word %q "$word"
    [[ $word == "$current"* ]] && COMPREPLY+=("$word")
  done
  return 0
}

complete -F _zklock zklock
