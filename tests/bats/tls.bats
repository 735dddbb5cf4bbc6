#!/usr/bin/env bats
# TLS and mutual TLS, against the real server's secure port.
load helpers
load certificates

setup() {
  common_setup
  authority ca
  authority other
  issue client ca 1
  export ZKLOCK_CONNECT_TIMEOUT=60
  CLIENT=(--tls-cert client.crt --tls-key client.key --acl world:anyone:cdrwa)
  MUTUAL=(--tls-ca ca.crt "${CLIENT[@]}")
}

# secure_sandbox DAYS OPTIONS...
secure_sandbox() {
  server_keys "$1"
  own_sandbox --tls keys.pem "${@:2}"
  export ZKLOCK_SERVERS=$ZKLOCK_SANDBOX_TLS
}

@test "mutual TLS works; a wrong authority, host name or client certificate is 77; nothing goes in clear" {
  secure_sandbox 1
  echo me:hunter2 >auth
  start_relay "${ZKLOCK_SERVERS##*:}"
  zklock -z "$RELAY" "${MUTUAL[@]}" --auth-file auth -n plain-name -c 'cd / && zklock check'
  refuses 77 "its certificate is not acceptable" -z "$RELAY" "${CLIENT[@]}" --tls-ca other.crt -n plain-name -- touch ran
  refuses 77 "its certificate is not acceptable" -z "$RELAY" --tls -n plain-name -- touch ran
  refuses 77 "hostname mismatch" -z "localhost:${RELAY##*:}" "${MUTUAL[@]}" -n plain-name -- touch ran
  same "$(relay saw plain-name) $(relay saw hunter2)" "False False"
  refuses 77 "it refuses our certificate, or wants one" --tls-ca ca.crt -n job -- touch ran
  issue client other 1
  refuses 77 "it refuses our certificate" "${MUTUAL[@]}" -n job -- touch ran
  issue client ca -1
  refuses 77 "it refuses our certificate" "${MUTUAL[@]}" status
  refuses 69 "want --tls" --connect-timeout 2 -n job -- touch ran
}

@test "an expired server certificate is 77" {
  secure_sandbox -1
  refuses 77 "certificate has expired" "${MUTUAL[@]}" -n job -- touch ran
}

@test "TLS never falls back to a port that speaks in clear" {
  start_relay
  refuses 69 "cannot reach ZooKeeper" -z "$RELAY" --tls --connect-timeout 1 -n plain-name -- touch ran
  same "$(relay saw plain-name)" False
  no_nodes
}

@test "files that are no certificate or key are 78" {
  refuses 78 "as the TLS authority" --tls-ca missing -n job -- touch ran
  refuses 78 "as the TLS certificate" --tls-cert client.key -n job -- touch ran
  refuses 78 "as the TLS key" --tls-cert client.crt --tls-key ca.key -n job -- touch ran
}

@test "over TLS without a client certificate, a holder outlives resets and each server's death, and a cut ends it in time" {
  secure_sandbox 1 --nodes 3 --set ssl.clientAuth=none
  export ZKLOCK_TLS_CA=ca.crt
  hold first -n job --session-timeout 30s
  holds_through_rolling_restart
  finish first
  start_relay "${ZKLOCK_SERVERS##*:}"
  start holder zklock -z "$RELAY" --session-timeout 8s -n job -- probe log holder deaf brood
  eventually logged holder
  relay reset
  outlives holder 8
  relay silence
  zklock -n job -w 30 -- probe log next for=0.2
  took_turns first holder next
}

@test "a run without TLS or SASL loads neither library" {
  need_shared_libraries
  hold first -n job
  grep -q libc "/proc/$(keeper_of "$first")/maps"
  not grep -q 'libssl\|libcrypto\|libsasl\|krb5' "/proc/$(keeper_of "$first")/maps"
}

@test "a candidate reads its replaced certificate for the next connection" {
  secure_sandbox 1
  start_relay "${ZKLOCK_SERVERS##*:}"
  # One that is valid for a few seconds more.
  meddle MEDDLE_SKEW=-86392
  "${MEDDLED[@]}" bash -c "$(declare -f issue); issue client ca 1"
  cp client.crt old.crt
  start a zklock leader -v -z "$RELAY" "${MUTUAL[@]}" --session-timeout 60s -n job -- probe log a
  eventually logged a
  issue client ca 1
  eventually not openssl x509 -checkend 0 -in old.crt
  outlives a 1.1
  relay reset
  connections() { (($(grep -c 'connected to' a.err) == $1)); }
  eventually connections 2
  # Half-way through a renewal, the last good pair is used.
  echo junk >client.key
  relay reset
  eventually connections 3
}

@test "manual: a team's locks are its own, and anybody may look" {
  secure_sandbox 1
  echo alice:hunter2 >auth
  # Not even the same certificate gets more.
  stranger=("${MUTUAL[@]}" --root /team-a)
  tool backup "ZKLOCK_AUTH_FILE= zklock status ${stranger[*]} --names >seen"
  sh -ec "$(example man/zklock.1 '--root /team-a')"
  same "$(<seen)" backup
  refuses 77 "denies access" "${stranger[@]}" -n backup -- touch ran
}

@test "an ACL may name a certificate whose subject has commas" {
  secure_sandbox 1
  SUBJECT='/C=SE/O=Acme, Inc' issue partner ca 1
  issue stranger ca 1
  as() { zklock --tls-ca ca.crt --tls-cert "$1.crt" --tls-key "$1.key" "${@:2}" -n job -- true; }
  subject=$(openssl x509 -in partner.crt -noout -subject -nameopt RFC2253)
  # For every caller: the server may remove the idle lock's node, and then the next one makes it again.
  export ZKLOCK_ACL="x509:${subject#subject=}:cdrwa,auth::cdrwa"
  as client --root /shut
  as partner --root /shut
  run -77 as stranger --root /shut
}

@test "the system's authorities can be named by OpenSSL's variable" {
  secure_sandbox 1 --set ssl.clientAuth=none
  SSL_CERT_FILE=ca.crt zklock --tls -n job -- true
}

@test "what a stronger source has overruled or implied reaches a nested zklock as it was settled" {
  printf '%s\n' 'tls-ca = ca.crt' 'keytab = missing' >config
  ZKLOCK_TLS=no ZKLOCK_SASL='' zklock --config config -n job -- zklock check
}

@test "a secure port that turns a connection away is told of with maxClientCnxns too" {
  secure_sandbox 1 --set maxClientCnxns=1
  hold first "${MUTUAL[@]}" -n job --session-timeout 10m
  refuses 69 maxClientCnxns "${MUTUAL[@]}" --connect-timeout 5 status
}
