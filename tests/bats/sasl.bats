#!/usr/bin/env bats
# SASL, against real servers that demand it, and a real KDC.
# shellcheck disable=SC2030,SC2031
load helpers
load certificates
load curator

setup() {
  common_setup
  need_shared_libraries
  PATH=$PATH:/usr/sbin
  export ZKLOCK_CONNECT_TIMEOUT=60 KRB5_CONFIG=$PWD/krb5.conf KRB5_KDC_PROFILE=$PWD/krb5.conf KRB5CCNAME=FILE:$PWD/cache
  echo alice:hunter2 >alice
  echo bob:swordfish >bob
  cat >jaas.conf <<'END'
Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_alice="hunter2" user_bob="swordfish"; };
Client { org.apache.zookeeper.server.auth.DigestLoginModule required username="alice" password="hunter2"; };
END
  LOGIN=("-Djava.security.auth.login.config=$PWD/jaas.conf" "-Djava.security.krb5.conf=$KRB5_CONFIG" -Dzookeeper.fips-mode=false)
}

# sasl_sandbox OPTIONS...: its servers go by the name in their principal.
sasl_sandbox() {
  ZKLOCK_SANDBOX_JAVA="${JAVA[*]:1} ${LOGIN[*]}" own_sandbox --set sessionRequireClientSASLAuth=true \
    --set authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider "$@"
  ZK_DIRECT=${ZK_DIRECT//127.0.0.1/localhost}
  ZKLOCK_SERVERS=$ZK_DIRECT
}

# start_kdc [SERVICE [HOST]]: with keytabs for the servers, for alice, and for brief, whose tickets last six seconds.
start_kdc() {
  local server=${1:-zookeeper}/${2:-localhost}
  # The port stays ours for TCP, and the KDC has it for UDP.
  reserve_dead_port
  cat >krb5.conf <<END
[libdefaults]
default_realm = ZK.TEST
dns_lookup_kdc = false
dns_canonicalize_hostname = false
qualify_shortname = ""
[realms]
ZK.TEST = {
  kdc = 127.0.0.1:$DEAD
  kdc_listen = 127.0.0.1:$DEAD
  kdc_tcp_listen = ""
  database_name = $PWD/principals
  key_stash_file = $PWD/stash
}
[logging]
kdc = FILE:$PWD/kdc.log
END
  kdb5_util create -s -P master >/dev/null
  printf '%s\n' "addprinc -randkey $server" "ktadd -k server.keytab $server" "addprinc -randkey alice" "ktadd -k alice.keytab alice" \
    "addprinc -randkey -maxlife 6s brief" "ktadd -k brief.keytab brief" | kadmin.local &>kadmin.log
  start kdc krb5kdc -n
  eventually grep -qs "commencing operation" kdc.log
  local module='com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true'
  cat >jaas.conf <<END
Server { $module keyTab="$PWD/server.keytab" principal="$server" isInitiator=false; };
Client { $module keyTab="$PWD/alice.keytab" principal="alice"; };
END
}

logins() { (($(grep -c 'connected to' "$1.err") >= $2)); }
tickets_issued() { grep -c "AS_REQ.*ISSUE.* $1@" kdc.log; }

@test "DIGEST-MD5: a lock is its creator's alone, and the password is nowhere to be seen" {
  sasl_sandbox
  start_relay
  export ZKLOCK_SASL=' Digest-MD5' ZKLOCK_AUTH_FILE=alice
  hold first -v -z "$RELAY" -n job --once key
  zklock -n other -- zklock check
  refuses 75 "held by" -n job --nonblock -- touch ran
  refuses 77 "denies access" -n job --auth-file bob -- touch ran
  zklock -n open --root /open --acl sasl:alice:cdrwa,sasl:bob:cdrwa -- true
  zklock -n open --root /open --auth-file bob -- true
  keeper=$(keeper_of "$first")
  for pid in "$first" "$keeper" "$(pgrep -P "$keeper")"; do cat "/proc/$pid/cmdline" "/proc/$pid/environ"; done >seen
  finish first
  grep -aq '"pid"' "$ZKLOCK_SANDBOX"/1/data/*/log.*
  not grep -a hunter2 seen first.err "$ZKLOCK_SANDBOX"/1/data/*/log.*
  same "$(relay saw alice) $(relay saw hunter2)" "True False"
}

@test "DIGEST-MD5: each refusal has its own message, at once" {
  export ZKLOCK_CONNECT_TIMEOUT=1h
  refuses 77 "it does not offer SASL with DIGEST-MD5" --sasl digest-md5 --auth-file alice -n job -- touch ran
  sasl_sandbox
  refuses 77 "it demands authentication (by --sasl" -n job -- touch ran
  for line in alice:wrong carol:unknown; do
    echo "$line" >wrong
    refuses 77 "it rejects the user or the password" --sasl digest-md5 --auth-file wrong -n job -- touch ran
    refuses 77 "it rejects the user or the password" --sasl digest-md5 --auth-file wrong status
  done
  refuses 77 "it rejects the user or the password" --sasl digest-md5 --auth-file wrong leader -n job -- touch ran
}

@test "a server that lets a failed login go on does not get zklock to" {
  sasl_sandbox --set sessionRequireClientSASLAuth=false --set allowSaslFailedClients=true
  echo alice:wrong >wrong
  refuses 77 "it rejects the user or the password" --sasl digest-md5 --auth-file wrong -n job -- touch ran
}

@test "settings that cannot work are refused before anything is sent" {
  refuses 64 "must be one of digest-md5, gssapi" --sasl plain -n job -- touch ran
  refuses 64 "add --auth-file" --sasl digest-md5 -n job -- touch ran
  refuses 64 "--keytab asks for Kerberos" --sasl digest-md5 --keytab alice -n job -- touch ran
  refuses 64 "it is for Kerberos" --sasl-service zk -n job -- touch ran
  refuses 64 "only the part before the slash" --sasl gssapi --sasl-service zookeeper/zk1 -n job -- touch ran
  refuses 78 "cannot read the keytab 'missing'" --keytab missing -n job -- touch ran
  export SASL_PATH=$PWD/none
  refuses 78 "module for DIGEST-MD5 is missing; install libsasl2-modules" --sasl digest-md5 --auth-file alice -n job -- touch ran
  refuses 78 "install libsasl2-modules-gssapi-mit" --sasl gssapi -n job -- touch ran
}

@test "a login gets time for each of its round trips, and a waiter's watch survives a new one" {
  sasl_sandbox
  start_relay
  export ZKLOCK_SASL=digest-md5 ZKLOCK_AUTH_FILE=alice ZKLOCK_SESSION_TIMEOUT=30s
  hold holder -n job
  join next job -v -z "$RELAY"
  relay reset
  eventually logins next 2
  finish holder next
  relay delay 0.3
  at_first_try() {
    zklock -v -z "$RELAY" -n job -- true 2>slow.err || exit
    not grep -q "no connection" slow.err
  }
  eventually at_first_try
}

@test "Kerberos: a keytab from cron's bare environment, which leaves the caller's cache alone; and a ticket cache" {
  start_kdc
  sasl_sandbox
  mkdir etc
  printf '%s\n' "servers = $ZK_DIRECT" "root = $ZKLOCK_ROOT" "keytab = ../alice.keytab" >etc/zklock.conf
  cron=(env -i "PATH=$PATH" "KRB5_CONFIG=$KRB5_CONFIG" "KRB5CCNAME=$KRB5CCNAME" "ASAN_OPTIONS=${ASAN_OPTIONS:-}")
  "${cron[@]}" zklock --config etc/zklock.conf -n job -c 'cd / && zklock check && env' >environment
  same "$(grep ^KRB5 environment | sort | xargs)" "KRB5CCNAME=$KRB5CCNAME KRB5_CONFIG=$KRB5_CONFIG"
  token=$(zklock acquire --keytab alice.keytab -n job --max-time 10m)
  [[ ! -e cache ]]
  kinit -kt alice.keytab alice
  zklock release --sasl gssapi -n job --token "$token"
  zklock --principal alice -n job -- true
  refuses 77 "denies access" --keytab brief.keytab -n job -- touch ran
  tool backup "touch done"
  cp alice.keytab backup.keytab
  sh -ec "$(example man/zklock.1 --keytab | sed "s/-z [^ ]*//")"
  [[ -e "done" ]]
}

@test "Kerberos: each refusal has its own message, at once" {
  export ZKLOCK_CONNECT_TIMEOUT=1h
  start_kdc zk
  export ZKLOCK_SASL_SERVICE=zk ZKLOCK_SERVERS=localhost:${ZK_DIRECT##*:}
  refuses 77 "it does not offer SASL with Kerberos" --keytab alice.keytab -n job -- touch ran
  sasl_sandbox
  zklock --keytab alice.keytab -n job -- true
  refuses 77 "there is no Kerberos ticket, from kinit or a --keytab" --sasl gssapi -n job -- touch ran
  refuses 77 "Server zookeeper/localhost@ZK.TEST not found" --keytab alice.keytab --sasl-service zookeeper -n job -- touch ran
  refuses 77 "gets no Kerberos ticket for 'carol'" --keytab alice.keytab --principal carol status
  refuses 77 "the keytab '$PWD/alice' gets no Kerberos ticket" --keytab alice status
  refuses 77 "may want --sasl gssapi" --sasl digest-md5 --auth-file alice -n job -- touch ran
  printf '%s\n' "delprinc -force brief" "cpw -randkey zk/localhost" | kadmin.local &>kadmin.log
  refuses 77 "Client 'brief@ZK.TEST' not found in Kerberos database" --keytab brief.keytab -n job -- touch ran
  refuses 77 "it rejects our Kerberos ticket" --keytab alice.keytab -n job -- touch ran
  kill "$kdc"
  eventually not alive "$kdc"
  refuses 69 "Cannot contact any KDC" --keytab alice.keytab --connect-timeout 3 -n job -- touch ran
}

@test "Kerberos over TLS: a holder outlives a rolling restart, resets, and several of its tickets" {
  start_kdc
  authority ca
  server_keys 1 DNS:localhost
  sasl_sandbox --nodes 3 --tls keys.pem --set ssl.clientAuth=none
  export ZKLOCK_SERVERS=${ZKLOCK_SANDBOX_TLS//127.0.0.1/localhost} ZKLOCK_TLS_CA=ca.crt ZKLOCK_KEYTAB=brief.keytab
  hold first -v -n job --session-timeout 40s --record --report report
  holds_through_rolling_restart
  finish first
  logins first 2
  same "$(jq .recorded report)" true

  start_relay "${ZKLOCK_SERVERS##*:}"
  hold second -v -z "localhost:${RELAY##*:}" -n job --session-timeout 12s
  for count in 2 3; do
    issued=$(tickets_issued brief)
    outlives second 7
    relay reset
    eventually logins second "$count"
    (($(tickets_issued brief) > issued))
  done
  finish second
}

@test "Kerberos: a holder outlives the ticket in its cache, finds a renewed one, and without any is ended in time" {
  start_kdc
  sasl_sandbox
  start_relay
  export ZKLOCK_SASL=gssapi ZKLOCK_ACL=sasl:alice@ZK.TEST:cdrwa,auth::cdrwa
  zklock --keytab alice.keytab status
  kinit -kt brief.keytab brief
  start holder zklock -v -z "localhost:${RELAY##*:}" -n job -- probe log holder deaf
  eventually logged holder
  eventually not klist -s
  outlives holder 2
  kinit -kt brief.keytab brief
  relay reset
  eventually logins holder 2
  eventually not klist -s
  relay reset
  zklock --keytab alice.keytab -n job -w 60 -- probe log next for=0.2
  took_turns holder next
  ends "$holder" 76
  has "$(<holder.err)" "Ticket expired"
}

@test "a silent KDC is named, and delays neither a reconnect with a good ticket, nor the kill, nor the exit" {
  start_kdc
  sasl_sandbox
  start_relay
  export ZKLOCK_ACL=sasl:alice@ZK.TEST:cdrwa,sasl:brief@ZK.TEST:cdrwa ZKLOCK_KEYTAB=alice.keytab
  hold other -v -z "localhost:${RELAY##*:}" -n other
  start holder zklock -v -z "localhost:${RELAY##*:}" --keytab brief.keytab --session-timeout 6s -n job -- probe log holder deaf
  eventually logged holder
  join next job
  kill -STOP "$kdc"
  outlives holder 7
  relay reset
  eventually logged next
  outlives next 0.2
  finish next other
  logins other 2
  sed -i '/ other /d' log
  took_turns holder next
  # The first guarantee would hold by the alarm alone. This shows that the loop went on.
  (($(grep -c "no answer from the Kerberos KDC" holder.err) > 1))
  refuses 69 "no answer from the Kerberos KDC" --connect-timeout 2 status
}

# shares_with_curator: under one identity, each waits for the other.
shares_with_curator() {
  local lock=$ZKLOCK_ROOT/app/lock
  start one zklock -n "$lock" -- env -u ZKLOCK_TOKEN probe log one until=one.stop
  eventually logged one
  start two "${JAVA[@]}" "${LOGIN[@]}" -Dzookeeper.server.principal=zookeeper/localhost@ZK.TEST CuratorPeer mutex "$lock" two
  eventually queued "$lock" 2
  start three zklock -n "$lock" -- env -u ZKLOCK_TOKEN probe log three until=three.stop
  eventually queued "$lock" 3
  finish one
  outlives two 0.3
  finish two three
  took_turns one two three
}

@test "DIGEST-MD5: a lock is shared with Curator" {
  sasl_sandbox
  export ZKLOCK_SASL=digest-md5 ZKLOCK_AUTH_FILE=alice
  shares_with_curator
}

@test "Kerberos: a lock is shared with Curator" {
  start_kdc
  sasl_sandbox
  export ZKLOCK_KEYTAB=alice.keytab
  shares_with_curator
}

# Sets $OWN_DNS to the words that run a command on a host whose name only DNS knows. STOP to $dns silences that.
own_dns() {
  local address=127.53.$((SRANDOM % 256)).$((SRANDOM % 254 + 1))
  need_root
  printf '%s\n' "nameserver $address" "options timeout:30" >resolv.conf
  echo 'hosts: files dns' >nsswitch.conf
  start dns "$PYTHON" -u "$SUPPORT/name_server.py" "$address"
  eventually test -s dns.out
  OWN_DNS=(unshare --mount --uts sh -c 'for file in resolv.conf nsswitch.conf; do mount --bind $file /etc/$file; done
    echo unlisted >/proc/sys/kernel/hostname && exec "$@"' sh)
}

# reconnects_without_dns HOST OPTIONS...
reconnects_without_dns() {
  own_dns
  start_relay
  start holder "${OWN_DNS[@]}" zklock -v -n job -z "$1:${RELAY##*:}" "${@:2}" -- probe log holder until=holder.stop
  eventually logged holder
  kill -STOP "$dns"
  relay reset
  eventually logins holder 2
  finish holder
}

@test "DIGEST-MD5: a holder reconnects while DNS is silent" {
  sasl_sandbox
  reconnects_without_dns 127.0.0.1 --sasl digest-md5 --auth-file alice
}

@test "Kerberos: so does one whose library would look up the server's name" {
  start_kdc zookeeper zk.test
  sed -i '/dns_canonicalize_hostname/s/false/true\nrdns = false/' krb5.conf
  sasl_sandbox
  reconnects_without_dns zk.test --keytab alice.keytab
}

# with_certificate SANDBOX_OPTIONS...: a server that demands SASL, and one certificate for all its clients.
with_certificate() {
  authority ca
  issue host ca 1
  server_keys 1 DNS:localhost
  sasl_sandbox --tls keys.pem "$@"
  export ZKLOCK_SERVERS=${ZKLOCK_SANDBOX_TLS//127.0.0.1/localhost} ZKLOCK_TLS_CA=ca.crt ZKLOCK_TLS_CERT=host.crt ZKLOCK_TLS_KEY=host.key
}

# principals NAMES...: writes a keytab for each, under the last part of its name.
principals() {
  local name
  for name; do printf '%s\n' "addprinc -randkey $name" "ktadd -k ${name##*/}.keytab $name"; done | kadmin.local &>>kadmin.log
}

@test "DIGEST-MD5: a certificate that two users share lets neither at the other's lock" {
  with_certificate
  export ZKLOCK_SASL=digest-md5
  ZKLOCK_AUTH=alice:hunter2 hold first -n job
  refuses 77 "we are 'sasl:bob' and 'x509:CN=host'" evict -n job --auth-file bob
  zklock evict -n job --auth-file alice
}

@test "Kerberos: nor two principals, not even one that is the other without its host" {
  start_kdc
  principals alice/web1
  with_certificate
  hold first -n job --keytab web1.keytab --record
  refuses 77 "we are 'sasl:alice@ZK.TEST' and 'x509:CN=host'" evict -n job --keytab alice.keytab
  zklock evict -n job --keytab web1.keytab
  # With a password too, either of the two is enough.
  hold second -n job --keytab web1.keytab --auth-file bob --root /both
  refuses 77 "denies access" status -n job --keytab alice.keytab --root /both
  zklock status -n job --keytab web1.keytab --root /both
  zklock evict -n job --keytab alice.keytab --auth-file bob --root /both
}

@test "recipe: where the servers drop the host from a principal, a fleet is one identity, certificates or not" {
  start_kdc
  principals zklock/web1 zklock/web2
  with_certificate --set kerberos.removeHostFromPrincipal=true --set kerberos.removeRealmFromPrincipal=true
  hold first -n job --keytab web1.keytab
  refuses 77 "denies access" evict -n job --keytab alice.keytab
  zklock evict -n job --keytab web2.keytab
}

@test "recipe: a fleet with a principal for each host, from the first call on" {
  start_kdc
  principals zklock/web1 zklock/web2 zklock/web3
  sasl_sandbox
  zklock -n job --root /unplanned --keytab web1.keytab -- true
  refuses 77 "we are 'sasl:zklock/web2@ZK.TEST'; hosts that share a root need" -n job --root /unplanned --keytab web2.keytab -- touch ran
  for host in web1 web2 web3; do
    mkdir "$host"
    cp "$host.keytab" "$host/host.keytab"
    example docs/recipes.md 'acl = sasl' | sed s/EXAMPLE.ORG/ZK.TEST/g >"$host/config"
  done
  hold first --config web1/config -n job --record
  refuses 75 "held by" --config web2/config -n job --nonblock -- touch ran
  refuses 77 "denies access" --config web3/config evict -n job
  zklock --config web2/config evict -n job
  zklock --config web2/config -n job --record -- true
}
