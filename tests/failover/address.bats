#!/usr/bin/env bats
# The recipe for a floating address, with a client that pings throughout.
load ../bats/helpers
load hosts

export PATIENCE=90

setup() {
  build_hosts web
  install_script vip 'ip address replace'
  tool healthy 'test ! -e "$(hostname).sick"'
  tool ip '[ "$2" != flush ] || [ ! -e "$(hostname).broken" ] && exec /usr/sbin/ip "$@"'
  PATH=${PATH//"$PWD/tools:"/}
  # One socket hears all hosts, so its order is the true one.
  start monitor ip -4 -o monitor address all-nsid
  eventually is_heard
  [[ $BATS_TEST_DESCRIPTION != *"no fence"* ]] || export WITHOUT="--fence 'vip fence'"
  for host in "${HOSTS[@]}"; do stand_on "$host" vip "--on-elect 'vip up'"; done
  start client ping -D -i 0.01 192.0.2.10
  answers
}

is_heard() { ip -n web1 address replace 127.0.0.2/8 dev lo && test -s monitor.out; }
replies() { sed -n '/bytes from/p' client.out | wc -l; }
answered() { (($(replies) >= $1)); }
answers() { eventually answered $(($(replies) + 20)); }

# moves_to HOST [FENCED]: FENCED is a host, and the number of addresses that it still had.
moves_to() {
  local changes
  eventually zklock check -q -n vip --id "$1"
  answers
  changes=$(sed -nE '/192.0.2.10/ s/^\[nsid [0-9]*([0-9])\] ?(Deleted)?.*/web\1\2/p' monitor.out | xargs)
  same "$changes" "web1 web1Deleted $1"
  touch fenced
  same "$(<fenced)" "${2:-}"
  sed -nE 's/^\[([0-9.]+)\] [0-9]+ bytes from.*/\1/p' client.out | report_gap
}

@test "address: zklock is stopped" {
  kill "$web1"
  moves_to web2
}

@test "address: zklock gets KILL" {
  kill -KILL "$web1"
  moves_to web2
}

@test "address: a switchover" {
  sh -ec "$(example docs/failover.md '--to web3')"
  moves_to web3
}

@test "address: the check fails" {
  touch web1.sick
  moves_to web2
  has "$(zklock status)" "unhealthy: the check exited with status 1"
}

@test "address: on-demote fails, and the fence takes the address away" {
  touch web1.broken
  kill "$web1"
  moves_to web2 "web1 2"
}

@test "address: on-demote fails with no fence, and it stays where it is until a retry has taken it away" {
  touch web1.broken
  run -71 zklock evict -n vip
  eventually shows vip '.aside | length' 3
  eventually grep -q "trying again" web1.err
  same "$(grep -c 192.0.2.10 monitor.out)" 1
  # So that it is known who leads next.
  touch web1.sick web3.sick
  for host in web1 web3; do eventually grep -q "not standing until" "$host.err"; done
  rm web1.broken
  moves_to web2
}

@test "address: the leader is cut off, and has given the address up before it is fenced" {
  ip link set web1 nomaster
  moves_to web2 "web1 1"
}

@test "address: the leader hangs, and is fenced" {
  freeze web1
  ip link set web1 nomaster
  moves_to web2 "web1 2"
}
