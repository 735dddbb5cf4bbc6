#!/usr/bin/env bats
# An on-demote that is owed, a fence that is pending, and candidates that share an id.
load helpers
load election

# It notes each try, and fails until the file "mended" exists.
BROKEN=(--on-demote 'echo "$ZKLOCK_REASON $ZKLOCK_TOKEN" >>tries; test -e mended && echo "$ZKLOCK_ID demote done" >>hooks')

@test "never two leaders: after a failed on-demote nobody leads until a retry succeeds, and evict says so" {
  enter a "${BROKEN[@]}"
  token=$(look job '.holders[0].token')
  enter b
  refuses 71 "the on-demote of 'a' has failed" evict -n job
  eventually is_aside b "the on-demote of 'a' has failed"
  eventually is_aside a "is being tried again"
  eventually lines tries 2
  same "$(look job '[.term.state, .term.id, .term.token, (.holders | length)] | join(" ")')" "failed a $token 0"
  has "$(zklock status)" "election 'job': the on-demote of 'a' has failed"
  refuses 71 "run: zklock forget -n job" evict -n job
  touch mended
  eventually queued job 2
  eventually shows job '.holders[0].ready' true
  same "$(terms | cut -d, -f1,2) $(sort -u tries)" "a elect elected,a demote done evicted $token"
  leads b
}

@test "an on-demote that the lease has killed is run again while the cut lasts" {
  start_relay
  enter a -z "$RELAY" --session-timeout 3s --on-demote 'echo "$ZKLOCK_REASON" >>tries; sleep 1; touch down'
  enter b
  relay silence
  eventually leads b
  eventually test -e down
  has "$(<a.err)" "was killed, as the lease ran out"
  same "$(xargs <tries)" "lost lost"
  relay heal
  eventually queued job 2
  same "$(look job '.term | .id + " " + .state')" "b going"
}

@test "a failure during an outage is recorded once ZooKeeper is back" {
  start_relay
  enter a -z "$RELAY" --session-timeout 3s "${BROKEN[@]}"
  relay silence
  eventually lines tries 2
  eventually no_tickets job
  relay heal
  eventually shows job .term.state failed
  stand b
  eventually is_aside b "has failed"
}

@test "one that is told to end exits 71, and takes the debt up when it is started again" {
  enter a "${BROKEN[@]}"
  # Its id is the same, but it is no former self.
  start b zklock leader -n job --id a --on-demote true --on-elect 'touch ran'
  eventually queued job 2
  refuses 71 "has failed" evict -n job
  eventually grep -q "aside, until on-demote" a.err
  kill "$a"
  ends "$a" 71
  eventually grep -q "aside, until the last term is cleared" b.err
  kill "$b"
  ends "$b" 0
  has "$(zklock status)" "the on-demote of 'a' has failed"
  rm tries
  stand a "${BROKEN[@]}"
  eventually test -e tries
  touch mended
  eventually leads a
  same "$(terms)" "a elect elected,a demote done,a elect elected"
  [[ ! -e ran ]]
}

@test "so does one that is started again before the last has ended" {
  enter a "${FENCE[@]}" --on-demote 'until test -e give-up; do sleep 0.05; done; false'
  old=$a
  kill "$old"
  eventually not leads a
  enter a "${FENCE[@]}"
  touch give-up
  ends "$old" 71
  eventually leads a
  same "$(terms)" "a elect elected,a demote killed,a elect elected"
}

@test "the debt outlives the keeper, and the command's own end" {
  start a zklock leader -n job --id a "${BROKEN[@]}" -c 'echo >>ran; exit 3'
  eventually is_aside a "is being tried again"
  kill -KILL "$(keeper_of "$a")"
  eventually grep -q "keeper process died" a.err
  eventually lines tries $(($(wc -l <tries) + 1))
  touch mended
  ends "$a" 3
  same "$(wc -l <ran) $(look job .term.state)" "1 ended"
}

@test "forget clears a failed term for the others, and so does a fence" {
  fails_to_demote a
  stand b "${BROKEN[@]}"
  eventually is_aside b "has failed"
  zklock forget -n job
  eventually leads b
  enter c
  refuses 71 "the on-demote of 'b' has failed" evict -n job --to c
  stand d "${FENCE[@]}"
  eventually leads d
  eventually shows job '[.waiters[].id] | join(" ")' c
  is_aside b "is being tried again"
  same "$(terms)" "b elect elected,d fence b,d elect elected"
}

@test "a leader that cannot record the failure keeps the lock until a retry succeeds" {
  # A lock's node that zklock has made is removed once it is empty, and alice would then make it hers.
  zk put "$ZKLOCK_ROOT/locks/job" ""
  zklock leader -n job -- true
  echo alice:secret >auth
  zk rm "$ZKLOCK_ROOT/state/terms/job"
  zklock leader -n job --auth-file auth --acl auth::cdrwa,world:anyone:r -- true
  enter a "${BROKEN[@]}"
  enter b
  refuses 75 "has been asked to stop" evict -n job -w 2
  eventually lines tries 2
  touch mended
  eventually leads b
  same "$(terms)" "a elect elected,a demote done,b elect elected"
}

@test "never two leaders: only a candidate with a fence follows an unclean term that had one" {
  crashes a "${FENCE[@]}"
  stand b
  eventually is_aside b "only a candidate with --fence may follow"
  same "$(look job '.term | [.id, .state, .fence] | join(" ")')" "a unclean true"
  has "$(<b.err)" "cannot lead 'job': the term of 'a' did not end in order"
  stand c "${FENCE[@]}"
  eventually leads c
  eventually queued job 2
  kill "$c"
  eventually leads b
  same "$(terms)" "a elect elected,c fence a,c elect elected,c demote signal,b elect elected"
}

# Sets $CLONE to the words that run a command on another machine with this one's name.
clone() {
  CLONE=(unshare --map-root-user --pid --fork --kill-child --mount-proc)
  need "user namespaces" "${CLONE[@]}" true
}

@test "a second live candidate with a fence and the same id is refused, standing or aside" {
  clone
  enter a "${FENCE[@]}"
  stand sick "${FENCE[@]}" --check false -q
  eventually is_aside sick unhealthy
  for id in a sick; do
    refuses 64 "another candidate with --fence has the same id" leader -q -n job --id "$id" --fence true -- touch ran
    run -64 "${CLONE[@]}" zklock leader -n job --id "$id" --fence true -- touch ran
    run -64 zklock leader -n job --id "$id" --fence true --check false -- touch ran
  done
  same "$(look job '[.holders[], .waiters[], .aside[] | .pid] | join(" ")')" "$a $sick"
}

@test "a clone fences a term of the same id and host name" {
  clone
  crashes a "${FENCE[@]}"
  "${CLONE[@]}" zklock leader -n job --id a "${FENCE[@]}" -- true
  same "$(terms)" "a elect elected,a fence a"
}

@test "a machine with a network card knows its own term after a reboot, and a clone has another card" {
  need_root
  mkdir -p card/eth0/device
  echo 0 >card/eth0/addr_assign_type
  # boots ADDRESS: a candidate whose term is left unclean.
  boots() {
    echo "$1" >card/eth0/address
    echo "$SRANDOM" >boot
    start booted unshare --mount sh -c 'mount --bind card /sys/class/net && mount --bind boot /proc/sys/kernel/random/boot_id && exec "$@"' \
      sh zklock leader -n job --id a --fence "echo $1 >>fenced" -z "$RELAY" --session-timeout 10m
    eventually leads a
    host_dies "$booted"
    zk rm "$ZKLOCK_ROOT/locks/job"
    relay reset
    relay heal
  }
  start_relay
  for address in 02:00:00:00:00:01 02:00:00:00:00:01 02:00:00:00:00:02; do boots "$address"; done
  same "$(<fenced)" 02:00:00:00:00:02
}

@test "recipe: failback, by evict --to in on-follow" {
  enter b
  echo "id = web1" >config
  start web1 env ZKLOCK_CONFIG=config sh -c "exec $(example docs/failover.md '--to "$ZKLOCK_ID"' | sed 's/-n scheduler/-n job/g; s/-- scheduler/--hook-timeout 1h/')"
  eventually leads web1
  same "$(terms)" "b elect elected,b demote evicted"
}

@test "a hook that evicts its own term does not wait for itself" {
  enter b
  enter a --hook-timeout 1h --on-elect 'until zklock evict -n job --to b; do sleep 0.1; done; touch handed'
  zklock evict -n job
  eventually test -e handed
  eventually leads b
}
