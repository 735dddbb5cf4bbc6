#!/usr/bin/env bats
# Whom a password and a certificate admit, as a second identity finds; and where a password may go.
# shellcheck disable=SC2030,SC2031
load helpers
load certificates

setup() {
  common_setup
  export ZKLOCK_CONNECT_TIMEOUT=60
  echo alice:hunter2 >alice
  echo bob:swordfish >bob
}

# on_a_host_with_a_certificate SANDBOX_OPTIONS...
on_a_host_with_a_certificate() {
  authority ca
  issue host ca 1
  server_keys 1
  own_sandbox --tls keys.pem "$@"
  export ZKLOCK_SERVERS=$ZKLOCK_SANDBOX_TLS ZKLOCK_TLS_CA=$PWD/ca.crt ZKLOCK_TLS_CERT=$PWD/host.crt ZKLOCK_TLS_KEY=$PWD/host.key
}

two_teams_share_a_certificate() {
  hold first -n job --auth-file alice --once key
  refuses 77 "we are 'digest:bob' and 'x509:CN=host'" evict -n job --auth-file bob
  refuses 77 "we are 'x509:CN=host'" evict -n job --force
  refuses 77 "denies access" -n job --auth-file bob -- touch ran
  zklock -n job --auth-file bob --root "$ZKLOCK_ROOT-b" -- true
  # The password is enough.
  zklock --no-tls evict -z "$ZK_DIRECT" -n job --auth-file alice
  ends "$first" 76
}

@test "teams that share a host's certificate cannot touch each other's locks" {
  on_a_host_with_a_certificate
  two_teams_share_a_certificate
  for node in $(ZK_DIGEST=alice:hunter2 zk tree "$ZKLOCK_ROOT" | grep /state); do
    same "$(ZK_DIGEST=alice:hunter2 zk acl "$node" | xargs -n 1 | sort -u)" digest:alice:31
  done
  zklock -n job --auth-file alice --root /shared --acl auth::cdrwa -- true
  zklock -n job --auth-file bob --root /shared -- true
}

@test "nor where the server hashes passwords in another way" {
  on_a_host_with_a_certificate --set DigestAuthenticationProvider.digestAlg=SHA3-256
  two_teams_share_a_certificate
}

@test "beside a certificate, a password whose hash cannot be known is refused before it shuts a root for good" {
  on_a_host_with_a_certificate
  export ZKLOCK_AUTH=alice:größe
  refuses 78 "not ASCII" -n job -- touch ran
  no_nodes
  zklock -n job --acl auth::cdrwa -- zklock check
}

@test "a certificate alone needs an ACL, but only to create nodes" {
  on_a_host_with_a_certificate
  for command in "-n job -- touch ran" "leader -n job -- touch ran" "acquire -n job --persist 1h"; do
    # shellcheck disable=SC2086
    refuses 78 "a certificate is the only identity; name all hosts with --acl" $command
  done
  no_nodes
  hold first -n job --acl world:anyone:cdrwa --record
  zklock acquire -n other --persist 1h --owner me --acl world:anyone:cdrwa
  zklock status
  zklock check -n other --owner me
  zklock release -n other --owner me
  zklock evict -n job
  zklock forget -n job
}

# on_host NUMBER ARGUMENTS...: with the config file and the certificate of that host.
on_host() { env -u ZKLOCK_TLS_CA -u ZKLOCK_TLS_CERT -u ZKLOCK_TLS_KEY zklock --config "web$1/config" "${@:2}"; }

@test "recipe: a fleet with a certificate for each host, from the first call on" {
  on_a_host_with_a_certificate
  for number in 1 2 3; do
    mkdir "web$number"
    SUBJECT=/O=Example issue "web$number" ca 1
    cp ca.crt "web$number"
    for kind in crt key; do cp "web$number.$kind" "web$number/host.$kind"; done
  done
  cp alice web1/auth
  cp alice web2/auth
  cp bob web3/auth
  for mark in 'auth-file = auth' 'acl = x509'; do
    ZKLOCK_ROOT+=-next
    example docs/recipes.md "$mark" | tee web{1,2,3}/config
    on_host 1 acquire -n job --persist 1h --owner me
    run -75 on_host 2 -n job --nonblock -- true
    run -77 on_host 3 release -n job --owner me
    on_host 2 release -n job --owner me
    same "$(on_host 2 -n job --once key -- echo ran)$(on_host 1 -n job --once key -- echo again)" ran
  done
}

@test "a denial says who we are and, if that can be read, whom the node admits" {
  on_a_host_with_a_certificate
  SUBJECT='/O=Acme, Inc' issue second ca 1
  second=(--tls-cert second.crt --tls-key second.key --acl auth::cdrwa)
  zklock -n job --acl auth::cdrwa -- true
  refuses 77 "we are 'x509:CN=second,O=Acme\\, Inc'; hosts that share a root need one identity, or an --acl that names them all" \
    -n job "${second[@]}" -- touch ran
  has "$(<refusal.txt)" "admits only others"
  export ZKLOCK_ROOT=/readable
  hold first -n job --auth-file alice --acl auth:alice:cdrwa,world:anyone:r
  for command in "-n job -- touch ran" "evict -n job" "leader -n job"; do
    # shellcheck disable=SC2086
    refuses 77 "admits 'digest:alice:cdrwa,world:anyone:r'" "${second[@]}" $command
  done
  refuses 77 "we are anonymous" --no-tls -z "$ZK_DIRECT" -n new -- touch ran
  has "$(<refusal.txt)" "'/readable/locks' admits 'digest:alice"
}

@test "TLS works to names that Java takes for no server name, and still verifies them" {
  meddle MEDDLE_HOSTS="$PWD"
  authority ca
  server_keys 1 DNS:zk.test,DNS:zk_1.test
  own_sandbox --tls keys.pem --set ssl.clientAuth=none
  echo 127.0.0.1 | tee zk.test. zk_1.test zk_2.test
  reach() { "${MEDDLED[@]}" zklock -z "$1:${ZKLOCK_SANDBOX_TLS##*:}" --tls-ca ca.crt -n job -- true; }
  reach zk.test.
  reach zk_1.test
  run -77 reach zk_2.test
  has "$output" "hostname mismatch"
}

@test "a password does not go in clear beyond loopback, unless somebody has said so" {
  need "user namespaces" unshare --map-root-user --net true
  # No packet can leave this network.
  alone=(unshare --map-root-user --net zklock --connect-timeout 0.2 --auth-file alice)
  for servers in 192.0.2.1 zk1.invalid 127.0.0.1,192.0.2.1 '[2001:db8::1]'; do
    run -78 "${alone[@]}" -z "$servers" status
    has "$output" "in clear; add --tls or --sasl digest-md5, or to send it all the same, --no-tls (tls = no)"
  done
  ZKLOCK_TLS='' run -78 "${alone[@]}" -z 192.0.2.1 -n job -- true
  echo 'tls = no' >config
  for consent in --no-tls --tls --config=config; do run -69 "${alone[@]}" -z 192.0.2.1 "$consent" status; done
  for servers in 127.0.0.2 '[::1]' localhost; do run -69 "${alone[@]}" -z "$servers" status; done
  same "$(zklock --no-tls -n job -- printenv ZKLOCK_TLS)" no
}

@test "ZKLOCK_AUTH protects as an auth file does, and stands between a flag and a config file" {
  echo 'auth-file = bob' >config
  export ZKLOCK_CONFIG=config ZKLOCK_AUTH=$'alice:hunter2\r\n'
  run -0 zklock -v -n job -- zklock check
  has "$output" "user = alice (from ZKLOCK_AUTH)"
  [[ $output != *hunter2* ]]
  same "$(ZK_DIGEST=alice:hunter2 zk acl "$ZKLOCK_ROOT")" digest:alice:31
  ZKLOCK_AUTH='' refuses 77 "we are 'digest:bob'" -n job -- touch ran
  ZKLOCK_AUTH=bob:swordfish zklock --auth-file alice -n job -- zklock check
  ZKLOCK_AUTH_FILE=alice refuses 78 "ZKLOCK_AUTH is set too" -n job -- touch ran
  refuses 64 "unknown option" --auth=alice:hunter2 -n job -- touch ran
}

@test "what stands before or around user:password is not taken for the user" {
  while IFS='|' read -r line reason; do
    echo "$line" >auth
    refuses 78 "$reason" -n job --auth-file auth -- touch ran
    not grep hunter2 refusal.txt
    ZKLOCK_AUTH=$line refuses 78 "cannot use ZKLOCK_AUTH: $reason" -n job -- touch ran
    not grep hunter2 refusal.txt
  done <<'END'
digest:ops:hunter2|it starts with 'digest:'
addauth digest ops:hunter2|it starts with 'addauth '
export ZKLOCK_AUTH=ops:hunter2|it starts like a variable
zookeeper.auth=digest:ops:hunter2|it starts like a variable or a property
zk://ops:hunter2@host|it is a URL
ops:$(ZK_PASSWORD)|the password is a variable
"ops:hunter2"|it starts with '"'
#ops:hunter2|it starts with '#'
$(USER):hunter2|it starts with '$'
hunter2|it must hold one line
END
  no_nodes
  for line in digest:hunter2 ops:hunter:2 ops://hunter2 'CN=web1:$ECRET'; do
    echo "$line" >auth
    has "$(zklock -v --auth-file auth status 2>&1)" "user = ${line%%:*} (from the auth file)"
  done
}

@test "a secret in the wrong place is in no message and no report" {
  hidden() {
    refuses "$@"
    not grep hunter2 refusal.txt report
  }
  call=(-v -n job --report report -- touch ran)
  for servers in zk://ops:hunter2@zk.invalid/app ops:hunter2@zk.invalid ops:hunter2/hunter2,hunter2@zk.invalid/ 'zk.invalid/;user=ops;password=hunter2' \
    'zk.invalid:2181?password=hunter2' zk.invalid,password=hunter2 \
    'jdbc:hive2://zk.invalid:2181/;sslTrustStorePassword=hunter2'; do
    hidden 64 "for --servers" -z "$servers" "${call[@]}"
    ZKLOCK_SERVERS=$servers hidden 78 "for ZKLOCK_SERVERS" "${call[@]}"
  done
  hidden 64 "cannot use 'zk://ops:...@zk.invalid'" status zk://ops:hunter2@zk.invalid
  hidden 64 "without -- before it" ZKLOCK_AUTH=ops:hunter2 -n job true
  hidden 64 "the path has '@'" --root /ops:hunter2@zk.invalid "${call[@]}"
  hidden 78 "No such file" --config zk://ops:hunter2@zk.invalid "${call[@]}"
  hidden 64 "not what is in it" --auth-file ops:hunter2 "${call[@]}"
  ZKLOCK_TLS_CERT=host.crt ZKLOCK_TLS_KEY=$'-----BEGIN PRIVATE KEY-----\nhunter2' hidden 78 "not what is in it" "${call[@]}"
  echo ops:hunter2=x >config
  hidden 78 "not of the form" --config config "${call[@]}"
}
