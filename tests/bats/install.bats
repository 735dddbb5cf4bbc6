#!/usr/bin/env bats
# What an installation holds: programs, manual pages, completions, and the unit and examples for packages.
load helpers

# The scripts put an installation on PATH: that of CMake, or the unpacked .deb.
PREFIX=$(dirname "$(command -v zklock)")/..

# From the table in the source, which is the one list that cannot lack an option.
all_options() { sed -nE 's/^ +\{"([a-z-]+)", "([-a-z,A-Z]*)".*/--\1,\2/p' "$PROJECT/src/cli/options.cpp" | tr , '\n' | grep .; }

# offers SHELL WORDS...: what the installed completion offers for the last word.
offers() {
  case $1 in
  bash)
    bash -c 'source /usr/share/bash-completion/bash_completion; source "$0"
      COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*; COMP_POINT=${#COMP_LINE}; _zklock; printf "%s\n" "${COMPREPLY[@]}"' \
      "$PREFIX/share/bash-completion/completions/zklock" zklock "${@:2}"
    ;;
  zsh)
    zsh -fc 'compadd() { print -rl -- ${@:#--} }; compset() { [[ $words[CURRENT] == ${~@[-1]}* ]] }; _describe() { print -rl -- ${${(P)2}%%:*} }
      words=("$@") CURRENT=$#; source "$0"' "$PREFIX/share/zsh/vendor-completions/_zklock" zklock "${@:2}"
    ;;
  fish)
    HOME=$PWD fish --no-config -c "source $PREFIX/share/fish/vendor_completions.d/zklock.fish; complete -C 'zklock ${*:2}'" | cut -f1
    ;;
  esac
}

@test "every option is in the manual, and the pages format without warnings" {
  for page in zklock-sandbox zklock; do
    LC_ALL=C.UTF-8 MANWIDTH=200 man --warnings -M "$PREFIX/share/man" "$page" >"$page.txt" 2>warnings
    same "$(<warnings)" ""
  done
  (($(all_options | wc -l) > 50))
  for option in $(all_options); do grep -qE -- "^ +(-.*[,;] )?$option([ ,;]|$)" zklock.txt || same "" "$option"; done
  for option in $(zklock-sandbox --help | grep -oE -- '--[a-z]+'); do has "$(<zklock-sandbox.txt)" "$option"; done
}

@test "the program, the manual pages and the changelog's first entry have one version" {
  version=$(sed -n 's/^## //p' "$PROJECT/CHANGELOG.md" | sed -n 1p)
  same "$(zklock --version)" "zklock $version"
  for page in zklock-sandbox zklock; do has "$(man -M "$PREFIX/share/man" "$page" | tail -n 1)" "zklock $version "; done
}

@test "every option is completed in bash, zsh and fish" {
  for shell in bash zsh fish; do
    for command in -v leader status check evict acquire release history forget doctor; do offers "$shell" "$command" --; done | sort -u >offered
    same "$shell: $(all_options | grep -e -- | sort | comm -23 - offered)" "$shell: "
  done
}

@test "commands, choices and lock names are completed, and a name is never run" {
  hold first -n 'job'
  hold second -n "j\$(touch ran)"
  for shell in bash zsh fish; do
    has "$(offers "$shell" lea)" leader
    has "$(offers "$shell" --leftovers w)" wait
    has "$(offers "$shell" his)" history
    has "$(offers "$shell" for)" forget
    has "$(offers "$shell" --every m)" month
    has "$(offers "$shell" evict -n j)" job
    same "$(offers "$shell" --persist '')" forever
  done
  [[ ! -e ran ]]
}

@test "a value is completed after an equals sign too" {
  hold first -n job
  for shell in zsh fish; do
    has "$(offers "$shell" --leftovers=w)" wait
    has "$(offers "$shell" evict --name=j)" job
  done
}

@test "installed, it runs a lock and an election for an unprivileged user with cron's environment" {
  unprivileged
  mkdir -p .config/zklock
  printf '%s\n' "servers = $ZK_DIRECT" "root = $ZKLOCK_ROOT" >.config/zklock/config
  for job in invoice backup sync-mirror; do ln -s /usr/bin/printenv "bin/$job"; done
  cron=("${NOBODY[@]}" env -i "HOME=$PWD" "PATH=$PWD/bin:/usr/bin:/bin" "ASAN_OPTIONS=${ASAN_OPTIONS:-}" sh -e)
  same "$(grep '^[0-9*]' "$PROJECT/packaging/crontab" | cut -d' ' -f6- | "${cron[@]}" | grep ^ZKLOCK_NAME= | xargs)" \
    "ZKLOCK_NAME=billing ZKLOCK_NAME=backup ZKLOCK_NAME=mirror"
  same "$("${cron[@]}" -c "zklock leader -n job --on-elect 'echo up' --on-demote 'echo down' -- echo run" | xargs)" "up run down"
}

@test "the systemd unit is valid, and hardened" {
  sed "s|/usr/bin/zklock|$PREFIX/bin/zklock|" "$PROJECT/packaging/zklock-leader@.service" >zklock-leader@job.service
  run -0 systemd-analyze verify --man=no ./zklock-leader@job.service
  [[ $output != *zklock-leader* ]]
  systemd-analyze security --offline=true --threshold=20 ./zklock-leader@job.service
}

@test "manual: the sandbox's example" {
  TMPDIR=$PWD sh -c "$(example man/zklock-sandbox.1 '--nodes 3')"
}

@test "the sandbox's --start waits until the server serves, if a majority runs; and says so if it does not start" {
  own_sandbox --nodes 3
  for node in 1 2 3; do zklock-sandbox --stop "$node"; done
  zklock-sandbox --start 1
  zklock-sandbox --start 2
  second=$(cut -d, -f2 <<<"$ZKLOCK_SERVERS")
  exec {link}<>"/dev/tcp/${second/://}"
  printf srvr >&"$link"
  has "$(cat <&"$link")" "Mode: "
  echo tickTime=never >>"$ZKLOCK_SANDBOX/3/zoo.cfg"
  run -69 zklock-sandbox --start 3
  has "$output" "cannot start ZooKeeper; its log ends:"
}
