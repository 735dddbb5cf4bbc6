# Completion for zklock. The options come from its --help, so they are always those of the installed version.

_zklock() {
  local cur prev words cword commands=(leader status check evict acquire release history forget doctor)
  local chosen=() candidates=() table value word i
  # shellcheck disable=SC2034
  local split
  _init_completion -s -n : || return
  for word in "${words[@]:1:cword-1}"; do
    if [[ $word == -- ]]; then
      for ((i = 1; i < COMP_CWORD; i++)); do [[ ${COMP_WORDS[i]} == -- ]] && break; done
      _command_offset $((i + 1))
      return
    fi
    [[ " ${commands[*]} " == *" $word "* ]] && chosen=("$word")
  done
  table=$(zklock "${chosen[@]}" --help | grep -E '^ +-' | cut -c 3-34 | tr -d ,)
  value=$(awk -v option="$prev" '$NF !~ /^-/ { for (i = 1; i < NF; i++) if ($i == option) print $NF }' <<<"$table")
  case $value in
  NAME) mapfile -t candidates < <(zklock status --names --connect-timeout 1 2>/dev/null) ;;
  STYLE) candidates=(curator curator-rw curator-latch kazoo) ;;
  PERIOD) candidates=(15m 1h 1d 2w week month) ;;
  FILE) compopt -o default ;;
  *'|'*) IFS='|' read -ra candidates <<<"${value#D|}" ;;
  '')
    mapfile -t candidates < <(grep -oE -- '--[a-z-]+' <<<"$table")
    [[ ${#chosen[@]} != 0 || $cur == -* ]] || candidates=("${commands[@]}" --name)
    ;;
  esac
  # Not compgen -W, which would expand whatever is in a lock's name.
  COMPREPLY=()
  for word in "${candidates[@]}"; do
    printf -v word %q "$word"
    [[ $word == "$cur"* ]] && COMPREPLY+=("$word")
  done
  __ltrim_colon_completions "$cur"
}

complete -F _zklock zklock
