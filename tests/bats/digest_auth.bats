#!/usr/bin/env bats
# Digest authentication and ACLs.
load helpers

setup() {
  common_setup
  echo alice:hunter2 >alice
  echo bob:swordfish >bob
}

@test "another identity can neither take, read, evict nor forge the state of a protected lock" {
  hold first -n job --auth-file alice --once key
  echo alice:wrong >wrong
  for identity in "" bob wrong; do
    export ZKLOCK_AUTH_FILE=$identity
    refuses 77 "denies access" -n job -- touch ran
    refuses 77 "a wrong password shows only in this way" status -n job
    refuses 77 "denies access" evict -n job --force
  done
  ZK_DIGEST=bob:swordfish run -1 zk put "$ZKLOCK_ROOT/state/runs/job" '{}'
  has "$output" NoAuthError
  ZK_DIGEST=bob:swordfish run -1 zk put "$ZKLOCK_ROOT/state/runs/other" '{}'
  finish first
}

@test "--acl can let others look but not touch" {
  hold first -n job --auth-file alice --acl 'auth::cdrwa, world:anyone:r'
  same "$(zk acl "$ZKLOCK_ROOT/locks/job/$(tickets job)")" "digest:alice:31 world:anyone:1"
  queued job 1
  refuses 77 "denies access" -n job --auth-file bob -- touch ran
  refuses 77 "denies access" evict -n job --auth-file bob
  refuses 77 "denies access" evict -n job --force
  zklock evict -n job --auth-file alice
  ends "$first" 76
}

@test "two teams share an ensemble, and a lock whose ACL names both" {
  hold first -n job --auth-file alice --root "$ZKLOCK_ROOT-a"
  zklock -n job --auth-file bob --root "$ZKLOCK_ROOT-b" --nonblock -- true
  entry() { echo "digest:$1:$(tr -d '\n' <"$1" | openssl sha1 -binary | base64):cdrwa"; }
  ZKLOCK_ACL="$(entry alice),$(entry bob)"
  export ZKLOCK_ACL
  hold second -n job --auth-file alice
  refuses 75 "held by" -n job --auth-file bob --nonblock -- touch ran
}

@test "teams have their roots side by side, under parents that the first of them created" {
  # shellcheck disable=SC2153
  zklock -n job --auth-file alice -z "$ZK_DIRECT$ZKLOCK_ROOT" --root /teams/a --record -- true
  zklock -n job --auth-file bob -z "$ZK_DIRECT$ZKLOCK_ROOT" --root /teams/b -- true
  zklock -n job --root "$ZKLOCK_ROOT/other" -- true
  refuses 77 "denies access" -n job --auth-file bob --root "$ZKLOCK_ROOT/teams/a" -- touch ran
  ZK_DIGEST=alice:hunter2 zk put "$ZKLOCK_ROOT/teams/empty" ""
  ZK_DIGEST=bob:swordfish run -1 zk rm "$ZKLOCK_ROOT/teams/empty"
  has "$output" NoAuthError
  same "$(ZK_DIGEST=alice:hunter2 zk acl "$ZKLOCK_ROOT/teams")" "digest:alice:31 world:anyone:5"
  same "$(ZK_DIGEST=alice:hunter2 zk acl "$ZKLOCK_ROOT/teams/a")" "digest:alice:31"
}

@test "an ACL may have the SHA-384 hash that its server is set to use" {
  own_sandbox --set DigestAuthenticationProvider.digestAlg=SHA-384
  acl="auth::cdrwa,digest:bob:$(printf bob:swordfish | openssl sha384 -binary | base64):cdrwa"
  zklock -n job --auth-file alice --acl "$acl" -- true
  zklock -n job --auth-file bob -- true
  refuses 77 "denies access" -n job -- touch ran
}

@test "the identity survives a reconnect" {
  start_relay
  hold first -n job --auth-file alice -z "$RELAY" --session-timeout 4s --once key --report report
  relay reset
  outlives first 4
  finish first
  same "$(jq .recorded report)" true
}

@test "no secret shows in ps, the environment, messages or znodes" {
  printf '\xef\xbb\xbfalice:hunter2\r\n\r\n' >saved
  hold first -v -n job --auth-file saved --once key
  keeper=$(keeper_of "$first")
  for pid in "$first" "$keeper" "$(pgrep -P "$keeper")"; do cat "/proc/$pid/cmdline" "/proc/$pid/environ"; done >seen
  export ZK_DIGEST=alice:hunter2
  for node in $(zk tree "$ZKLOCK_ROOT"); do zk get "$node"; done >>seen
  grep -q '"pid"' seen
  echo hunter2 >bad
  refuses 78 "one line, user:password" -n job --auth-file bad -- touch ran
  cat refusal.txt >>seen
  refuses 64 "HASH" -n job --acl digest:alice:hunter2:cdrwa -- touch ran
  not grep -a hunter2 seen first.err refusal.txt
}

@test "bad ACLs and auth files are refused" {
  refuses 78 "cannot read the auth file 'missing'" -n job --auth-file missing -- touch ran
  refuses 64 "scheme:id:perms" -n job --acl anyone -- touch ran
  refuses 64 "create and read" -n job --acl world:anyone:r -- touch ran
  refuses 64 "add --auth-file" -n job --acl auth::cdrwa -- touch ran
  for id in bob alice:hunter2; do
    refuses 64 "names another" -n job --auth-file alice --acl "auth:$id:cdrwa" -- touch ran
    not grep hunter2 refusal.txt
  done
  refuses 78 "the ACL is not valid" -n job --acl ip:nonsense:cdrwa -- touch ran
}
