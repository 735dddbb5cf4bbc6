# Three hosts on one switch, each with a network, a name and mounts of its own. ZooKeeper and the clients are on the switch.

# build_hosts PREFIX
build_hosts() {
  local number host
  common_setup
  unprivileged
  HOSTS=("$1"{1,2,3})
  export ZKLOCK_SERVERS=192.0.2.254:${ZK_DIRECT##*:}
  for number in 1 2 3; do echo "192.0.2.$number $1$number"; done >/run/hosts
  mount --bind /run/hosts /etc/hosts
  for number in 1 2 3; do
    host=$1$number
    ip netns add "$host"
    # The last test's numbers can linger.
    ip netns set "$host" "$BATS_SUITE_TEST_NUMBER$number"
    ip link add "$host" master switch up type veth peer name eth0 netns "$host"
    ip -n "$host" address add "192.0.2.$number/24" dev eth0
    for device in lo eth0; do ip -n "$host" link set "$device" up; done
    start "${host}_keep" ip netns exec "$host" unshare --uts sh -c "hostname $host; touch $host.on; exec sleep infinity"
    eventually test -e "$host.on"
  done
  mkfifo -m 666 power.in power.out
  tool power-off "echo \"\$1\" >$PWD/power.in; read -r _ <$PWD/power.out"
  management_board &>board.err 3>&- &
  STARTED+=($!)
}

teardown() {
  local host
  for host in "${HOSTS[@]}"; do
    cut_power "$host"
    ip link delete "$host"
    ip netns delete "$host"
  done
  [[ ! ${FREEZER:-} ]] || eventually rmdir "$FREEZER"
  umount /etc/hosts
  ip neighbour flush dev switch
  common_teardown
}

# Sets $ON to the words that run a command on that host.
words_for() {
  local keep=${1}_keep
  ON=(nsenter --target "${!keep}" --net --uts --mount "--wdns=$PWD")
}
on() { words_for "$1" && "${ON[@]}" "${@:2}" 3>&-; }

processes_on() {
  local keep=${1}_keep
  ip netns pids "$1" | sed "/^${!keep}\$/d"
}

# As a paused VM is. STOP would not do, since zklock has a timer that undoes it.
freeze() {
  local pid
  FREEZER=$(findmnt -nft cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)/zklock-test-$SRANDOM
  mkdir "$FREEZER"
  echo 1 >"$FREEZER/cgroup.freeze"
  until [[ $(processes_on "$1" | sort) == "$(sort "$FREEZER/cgroup.procs")" ]]; do
    for pid in $(processes_on "$1"); do echo "$pid" >"$FREEZER/cgroup.procs" || true; done
  done
}
thaw() { echo 0 >"$FREEZER/cgroup.freeze"; }

cut_power() {
  ip link set "$1" nomaster
  while
    processes_on "$1" | xargs -r kill -KILL 2>/dev/null
    [[ $(processes_on "$1") ]]
  do sleep 0.01; done
  ip -n "$1" address flush dev eth0 to 192.0.2.10/32
}

# Notes each host that it has switched off, and the addresses that this still had.
management_board() {
  local host
  set +e
  trap - ERR
  while read -r host <power.in; do
    echo "$host $(ip -n "$host" -4 -o address show dev eth0 | wc -l)" >>fenced
    cut_power "$host"
    echo >power.out
  done
}

# install_script NAME MARK
install_script() {
  example docs/failover.md "$2" >"tools/$1"
  chmod a+rx "tools/$1"
}

# stand_on HOST NAME MARK WORDS...: starts the recipe's candidate, under those words, and $WITHOUT an option.
stand_on() {
  local arguments
  mapfile -t arguments < <(example docs/failover.md "$3" | sed "s/^LEADER_ARGS=//; s/\\\\\$//; s/${WITHOUT:-^}//" |
    sed -E "${FAILOVER_TIMEOUT:+s/(--session-timeout) [^ ]+/\\1 $FAILOVER_TIMEOUT/}" | xargs -n 1 printf '%s\n')
  words_for "$1"
  start "$1" "${ON[@]}" "${@:4}" env "PATH=$PWD/tools:$PWD/bin:/usr/bin:/usr/sbin" zklock leader -n "$2" "${arguments[@]}"
  eventually shows "$2" "any(.waiters[], (.holders[] | select(.ready)); .id == \"$1\")" true
}

# report_gap: of the times on stdin, in seconds. It is for the docs, and no test depends on it.
report_gap() {
  sort -n | awk 'NR > 1 && $1 - last > gap { gap = $1 - last } { last = $1 } END { printf "# longest gap: %.2f s\n", gap }' >&3
}
