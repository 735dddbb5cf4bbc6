#!/usr/bin/env bats
# zklock doctor: each check, on a set-up that is right and on one that is wrong in its way.
load helpers
load certificates

# examine STATUS [WORDS BEFORE zklock...] [-- OPTIONS...]
examine() {
  local status=0 before=() wanted=$1
  shift
  while (($#)) && [[ $1 != -- ]]; do before+=("$1") && shift; done
  "${before[@]}" zklock doctor --json "${@:2}" >checks 2>doctor.err || status=$?
  jq -r '.checks[] | "\(.result) \(.name): \(.detail)"' checks
  same "$status $(<doctor.err)" "$wanted "
}
# says NAME RESULT TEXT
says() { has "$(jq -r --arg name "$1" '.checks[] | select(.name == $name) | "\(.result) \(.detail)"' checks | grep "^$2 ")" "$3"; }
server() { cut -d, -f"$1" <<<"$ZKLOCK_SERVERS"; }

@test "a healthy host: all is ok but the open root, and nothing is left or disturbed" {
  examine 0
  no_nodes
  not grep -F "${ZKLOCK_ROOT#/}" <(zk ls /)
  same "$(jq -r '.checks[] | select(.result != "ok" and .name != "priority") | .name' checks)" exposure
  says "server $ZK_DIRECT" ok "grants a session timeout of 10s"
  says dead-host ok "within 10.5s"
  says "setting root" ok "$ZKLOCK_ROOT (from ZKLOCK_ROOT)"
  says identity ok anonymous
  zklock acquire -n expired --persist 200ms
  hold holder -n job --record
  nodes '/[^/]+/[^/]+/' >before
  run -0 zklock doctor
  has "$output" "all present callers run $(zklock --version | cut -d' ' -f2)"
  [[ ${lines[0]} == "ok       kernel  "* ]]
  prints_nothing zklock doctor -q
  same "$(nodes '/[^/]+/[^/]+/')" "$(<before)"
  finish holder
}

@test "three servers of one ensemble; then one that is down, and then two" {
  own_sandbox --nodes 3
  examine 0
  says ensemble ok "all 3 servers"
  says server-clocks ok "they agree"
  same "$(zk ls /)" zookeeper
  zklock-sandbox --stop 2
  zklock status
  examine 78
  says "server $(server 2)" failed "cannot reach"
  says ensemble warning "unknown: whether $(server 2)"
  for name in session-timeout tick server-clocks; do says "$name" warning "unknown: $(server 2) could not be asked"; done
  zklock-sandbox --stop 3
  eventually examine 69 -- --connect-timeout 1
  says ensemble warning unknown
}

@test "never two holders: standalone servers in one list fail, and so do different limits for T" {
  first=$ZKLOCK_SERVERS
  own_sandbox --set maxSessionTimeout=5000
  examine 78 -- -z "$first,$ZKLOCK_SERVERS"
  says ensemble failed "written through $first is not seen through $ZKLOCK_SERVERS"
  says session-timeout failed "$first grants 10s, unlike $ZKLOCK_SERVERS"
  examine 0
  says session-timeout warning "5s is granted, not 10s; ask for that, or change the servers' maxSessionTimeout"
}

@test "a name with several addresses is not called one ensemble" {
  meddle MEDDLE_HOSTS="$PWD"
  printf '%s\n' 127.0.0.1 127.0.0.2 >zk.test
  examine 0 "${MEDDLED[@]}" -- -z "zk.test:${ZK_DIRECT#*:}"
  says ensemble warning "unknown: only one of the addresses"
}

@test "a T of under two ticks fails; a server that does not tell its tick is not called ok" {
  own_sandbox --tick 2000 --set minSessionTimeout=1000
  examine 78 -- --session-timeout 3s
  says tick failed "under two ticks of 2s"
  says outage warning "raise --session-timeout"
  echo '4lw.commands.whitelist=srvr' >>"$(echo zklock-sandbox.*/1/zoo.cfg)"
  in_sandbox() { ZKLOCK_SANDBOX=$(echo "$PWD"/zklock-sandbox.*) zklock-sandbox "$@" 3>&-; }
  in_sandbox --stop 1
  in_sandbox --start 1
  examine 0 -- --session-timeout 3s
  says tick warning "add conf to 4lw.commands.whitelist"
  says dead-host ok "3s and one tick"
}

@test "a link that is too slow for T fails" {
  start_relay
  relay delay 0.45
  examine 78 -- -z "$RELAY" --session-timeout 4s --connect-timeout 60
  says "server $RELAY" failed "less than ten round trips"
  says outage warning "may survive no outage"
}

@test "a wrong clock: this host's, and a follower's" {
  meddle MEDDLE_SKEW=20
  examine 0 "${MEDDLED[@]}"
  says clock warning "behind this host's"
  meddle MEDDLE_SKEW=-3600
  examine 78 "${MEDDLED[@]}"
  says clock failed "ahead of this host's"
  mkdir bin
  printf '#!/bin/sh\ncase "$*" in */1/zoo.cfg) exec %s %s "$@" ;; esac\nexec %s "$@"\n' "${MEDDLED[*]}" "$(command -v java)" "$(command -v java)" >bin/java
  chmod +x bin/java
  PATH=$PWD/bin:$PATH own_sandbox --nodes 3
  examine 78
  says server-clocks failed "ahead of $(server 1), and holds under --persist"
}

@test "who may create: we, not we, or anybody" {
  root=--root=$ZKLOCK_ROOT/team
  ZKLOCK_AUTH=alice:hunter2 zklock "$root" -n job -- true
  examine 0 env ZKLOCK_AUTH=alice:hunter2 -- "$root"
  says identity ok digest:alice
  says permission ok "$ZKLOCK_ROOT/team"
  says exposure ok "only those"
  not grep hunter2 checks
  examine 0 env ZKLOCK_AUTH=alice:hunter2 -- "$root" --acl world:anyone:crw
  says exposure warning "the nodes that we create"
  examine 78 env ZKLOCK_AUTH=alice:wrong -- "$root"
  says permission failed "a wrong password"
  says exposure warning "unknown: we may not read"
  says clock warning unknown
  says versions warning unknown
}

@test "another version among the callers" {
  zk put "$ZKLOCK_ROOT/locks/a/_c_zkl.1.x-lock-0000000001" '{"version":1,"host":"old1"}'
  zk put "$ZKLOCK_ROOT/state/aside/b/1" '{"version":1,"host":"old2","zklock_version":"0.4.0"}'
  examine 0
  says versions warning "one before 0.3.0 on old1, 0.4.0 on old2"
}

@test "settings: one that is refused, a variable that nothing reads, the zone and the log" {
  echo 'sevrers = zk1' >config
  examine 78 -- --config config
  says settings failed "unknown key 'sevrers'"
  refuses 64 "it is only for" doctor -n job
  refuses 64 "--session-timeout" doctor --session-timeout soon
  echo 'log = missing/events' >config
  examine 78 env ZKLOCK_PASSWORD=hunter2 ZKLOCK_ID=web1 TZ=Mars/Olympus -- --config config
  says variables warning "ZKLOCK_ID"
  says variables warning "ZKLOCK_PASSWORD"
  not grep hunter2 checks
  says zone failed "cannot be loaded"
  says log warning "No such file"
  says "setting log" ok "(from log at config:1)"
  examine 0 -- --log .
  says log warning "Is a directory"
  examine 0 -- --log events
  says log ok events
  [[ ! -e events ]]
  zklock -n job -n other -- zklock doctor --json >checks
  says variables ok none
}

@test "the host: an old kernel, no /proc, and no right to a priority" {
  need_root
  examine 78 setarch --uname-2.6
  says kernel failed "needs 5.3"
  examine 78 unshare --mount sh -c 'mount -t tmpfs none /proc && exec "$@"' sh
  says proc failed /proc
  unprivileged
  examine 0 prlimit --nice=0 --rtprio=0 "${NOBODY[@]}"
  says priority warning CAP_SYS_NICE
  need "the right to a priority" chrt -f 1 true
  examine 0
  says priority ok "may raise"
}

@test "TLS: a certificate that lasts, one that expires soon, and one that has" {
  authority ca
  server_keys 1
  own_sandbox --tls keys.pem
  for days in 30 2 -1; do issue "c$days" ca "$days"; done
  secure() { examine "$1" -- -z "$ZKLOCK_SANDBOX_TLS" --connect-timeout 60 --tls-ca ca.crt --tls-cert "$2.crt" --tls-key "$2.key" --acl auth::cdrwa; }
  secure 0 c30
  says certificate ok "expires at"
  says identity ok x509:CN=c30
  says tick ok "two ticks"
  secure 0 c2
  says certificate warning "renew it"
  secure 78 c-1
  says certificate failed expired
}
