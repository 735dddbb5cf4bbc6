#!/usr/bin/env bats
# What is particular to the static build.
load ../bats/helpers
load ../bats/certificates

setup() {
  common_setup
  is_static
  unset ZKLOCK_CONFIG
  mkdir -p root/proc
  cp "$(command -v zklock)" "$(command -v probe)" root
  chmod -R a+rwX root
  EMPTY=(unshare --mount sh -c 'mount -t proc proc root/proc && exec chroot --userspec=54321:54321 root "$@"' sh)
}

need_chroot() { need "root, and a mount namespace" "${EMPTY[@]}" /zklock --version >/dev/null; }

@test "static: it runs a job in a root with nothing but /proc, for a uid without a name, and ends it in time" {
  need_chroot
  start_relay
  ln -s root/log log
  start holder "${EMPTY[@]}" /zklock -z "$RELAY" --session-timeout 4s -n job -- /probe log holder deaf brood
  eventually logged holder
  same "$(look job '.holders[0].user')" 54321
  relay silence
  "${EMPTY[@]}" /zklock -n job -w 30 --every 1d -- /probe log next for=0.2
  took_turns holder next
  no_tickets job
  run -71 chroot root /zklock -n job -- /probe log never for=0
  has "$output" /proc
}

@test "static: names come from /etc/hosts and DNS, whatever modules the host asks for" {
  need_chroot
  mkdir -m 755 root/etc
  printf '%s\n' 'hosts: myhostname [!SUCCESS=return] files' 'passwd: sss' >root/etc/nsswitch.conf
  echo 127.0.0.1 listed.test >root/etc/hosts
  # Each test run has an address of its own.
  address=127.53.$((SRANDOM % 256)).$((SRANDOM % 254 + 1))
  echo "nameserver $address" >root/etc/resolv.conf
  chmod a+r root/etc/*
  start dns "$PYTHON" -u "$SUPPORT/name_server.py" "$address"
  eventually test -s dns.out
  for name in listed asked; do "${EMPTY[@]}" /zklock -z "$name.test:${ZK_DIRECT##*:}" -n job -- /probe log "$name" for=0; done
  grep -q asked dns.out
  not grep listed dns.out
}

@test "static: TLS trusts the authorities where other systems keep them" {
  need_chroot
  authority ca
  server_keys 1
  own_sandbox --tls keys.pem --set ssl.clientAuth=none
  words=("${EMPTY[@]}" /zklock -z "$ZKLOCK_SANDBOX_TLS" --connect-timeout 60 --tls status)
  unset SSL_CERT_FILE SSL_CERT_DIR
  run -77 "${words[@]}"
  for bundle in ssl/cert.pem ssl/certs/ca-certificates.crt pki/tls/certs/ca-bundle.crt ssl/ca-bundle.pem; do
    install -D -m 644 ca.crt "root/etc/$bundle"
    "${words[@]}"
    SSL_CERT_FILE=/missing run -77 "${words[@]}"
    rm "root/etc/$bundle"
  done
}

@test "static: it says that it has no SASL" {
  echo alice:hunter2 >alice
  refuses 78 "cannot use SASL: the static build leaves it out" --sasl digest-md5 --auth-file alice -n job -- touch ran
  refuses 78 "cannot use SASL: the static build leaves it out" --keytab alice -n job -- touch ran
}
