#!/usr/bin/env bats
# Locks with several holders, and calls with several locks.
load helpers

@test "writer, reader, writer finish in that order" {
  join first job
  join reader job -s
  join last job
  finish first reader last
  took_turns first reader last
}

@test "recipe: backups run side by side, and a schema change waits only for those before it" {
  tool backup "exec probe log \$TAG until=\$TAG.stop"
  tool change-schema "exec probe log \$TAG until=\$TAG.stop"
  count=0
  for tag in reader1 reader2 writer reader3; do
    [[ $tag == writer ]] && line=2 || line=1
    start "$tag" env "TAG=$tag" sh -c "$(example docs/recipes.md '--shared' | sed -n "${line}p")"
    eventually queued db $((++count))
    ((count > 2)) || eventually logged "$tag"
  done
  finish reader2 reader1 writer reader3
  took_turns reader1 reader2 writer reader3
}

@test "recipe: a pool gives each holder a slot of its own, in order, and no slot idles" {
  tool run-tests "exec probe log \$TAG until=\$TAG.stop"
  for i in 1 2 3 4 5 6; do
    start "c$i" env "TAG=c$i" sh -c "$(example docs/recipes.md '--slots')"
    eventually queued devices "$i"
    ((i > 3)) || eventually logged "c$i"
  done
  same "$(look devices '[.holders[].slot] | join(" ")')" "usb1 usb2 usb3"
  # The first holder stays, so each newcomer must notice a departure that is not the oldest.
  finish c2 c4 c5 c6 c3 c1
  order=$(timeline 3)
  same "$order" "c1 c2 c3 c4 c5 c6"
  same "$(grep -h ' c[2456] ' log | cut -d' ' -f4 | sort -u)" usb2
}

@test "never two holders: a slot passes on only after its holder, cut off or killed, is dead" {
  start_relay
  start cut zklock -z "$RELAY" --session-timeout 3s -n job --limit 2 -- probe log cut deaf brood
  start killed zklock -n job --limit 2 -- probe log killed deaf brood
  eventually logged cut
  eventually logged killed
  join one job --limit 2
  join two job --limit 2
  relay silence
  kill -KILL "$killed"
  eventually logged two
  outlives two 0.2
  finish one two
  timeline 2
  same "$(cut -d' ' -f4 log | sort -u | xargs)" "1 2"
}

@test "thirty callers that arrive together never exceed the limit" {
  for i in {1..30}; do start "c$i" zklock -n job --limit 4 -- probe log "c$i" for=0.05; done
  for pid in "${STARTED[@]}"; do ends "$pid" 0; done
  order=$(timeline 4)
  same "$(wc -w <<<"$order")" 30
  same "$(zklock -n job --limit 1 -- printenv ZKLOCK_SLOT)" 1
}

@test "callers that disagree about the limit or the slots are refused, and change nothing" {
  hold first -n job --slots a,b
  refuses 64 "a limit of 2 and this call has a limit of 3" -n job --limit 3 -- touch ran
  refuses 64 "other slots" -n job --slots a,c -- touch ran
  refuses 64 "this call has no --limit" -n job -- touch ran
  same "$(zklock -n job --slots 'b, a' -- printenv ZKLOCK_SLOT)" b
  queued job 1
}

@test "recipe: two locks taken in opposite orders never deadlock" {
  tool copy "unset ZKLOCK_TOKEN; exec probe log \$TAG for=0"
  for i in {1..20}; do
    start "c$i" env "TAG=c$i" sh -c "$(example docs/recipes.md '-n staging' | sed -n "$((i % 2 + 1))p")"
  done
  for pid in "${STARTED[@]}"; do ends "$pid" 0; done
  order=$(timeline)
  same "$(wc -w <<<"$order")" 20
  same "$(zklock -n b -n a -n b -- printenv ZKLOCK_NAME ZKLOCK_NAME_2 | xargs)" "b a"
}

@test "of two locks, a timeout holds neither, and losing either stops the command" {
  hold first -n b
  refuses 75 "cannot take lock 'b'" -n a -n b -w 0.2 -- touch ran
  no_tickets a
  finish first
  for name in a b; do
    # So long that only the deletion can stop it, not the lease.
    hold "holder_$name" -n a -n b --session-timeout 10m
    zk rm "$ZKLOCK_ROOT/locks/$name/$(tickets "$name")"
    ends "${STARTED[-1]}" 76
    no_tickets a
    no_tickets b
  done
}

@test "a nested call on a held lock fails at once, and on another lock works" {
  refuses 64 "an enclosing zklock holds it" -n a -- zklock -n b -- zklock -n a -- touch ran
  same "$(zklock -n a -n c -- zklock -n b -c "echo \$ZKLOCK_NAME \${ZKLOCK_NAME_2-none}")" "b none"
}

@test "with --supersede only the newest of five queued runs, and neither the holder nor a plain waiter is disturbed" {
  join first job --supersede
  join plain job
  for i in 1 2 3 4 5; do join "c$i" job --supersede; done
  for pid in "$c1" "$c2" "$c3" "$c4"; do ends "$pid" 75; done
  has "$(<c1.err)" "superseded by c2"
  finish first plain c5
  took_turns first plain c5
}
