#!/usr/bin/env bats
# The end of a term: what runs in which order, what is reported, and who is fenced if it has not ended in order.
load helpers
load election

record() { zk get "$ZKLOCK_ROOT/state/terms/job" | jq -r "$1"; }

@test "a term that ends in order is not fenced: after TERM, an eviction, KILL of either process, or with no on-demote" {
  for tag in a b c d; do enter "$tag" "${FENCE[@]}" --session-timeout 10m; done
  start e zklock leader -n job --id e
  eventually queued job 5
  enter f "${FENCE[@]}"
  kill "$a"
  eventually leads b
  zklock evict -n job
  eventually leads c
  kill -KILL "$c"
  eventually leads d
  kill -KILL "$(keeper_of "$d")"
  eventually leads e
  kill "$e"
  eventually leads f
  same "$(leaders)" "a b c d f"
  not grep fence hooks
}

@test "a failed on-demote is reported, gives 71 at a stop, and is fenced before the next on-elect" {
  enter a --on-demote 'exit 3' -q
  token=$(look job '.holders[0].token')
  enter b --fence 'echo "b fence $ZKLOCK_REASON:$ZKLOCK_PREVIOUS_ID:$ZKLOCK_PREVIOUS_HOST:$ZKLOCK_PREVIOUS_TOKEN" >>hooks'
  kill "$a"
  ends "$a" 71
  same "$(<a.err)" "zklock: the on-demote hook of 'job' exited with status 3"
  eventually leads b
  same "$(terms)" "a elect elected,b fence fence:a:$(uname -n):$token,b elect elected"
}

@test "a failed on-demote is reported although the front was killed" {
  enter a --on-demote 'exit 3'
  kill -KILL "$a"
  eventually grep -q "the on-demote hook of 'job' exited with status 3" a.err
}

@test "a leader whose host hangs is fenced, once, though the reply to a write is lost" {
  start_relay
  enter a -z "$RELAY" --session-timeout 3s
  enter b "${FENCE[@]}" -z "$RELAY" --check 'test ! -e sick' --check-interval 50ms
  touch sick
  eventually queued job 1
  host_dies "$a"
  eventually no_tickets job
  relay heal
  eventually shows job '.aside | length' 1
  relay lose reply multi
  rm sick
  eventually leads b
  same "$(terms) $(relay losses)" "a elect elected,b fence a,b elect elected 1"
}

@test "if the fence fails or hangs there is no term, until forget clears the last one" {
  enter a --on-demote false
  enter b --fence 'test -e tried && exec sleep 60; touch tried; exit 4' --hook-timeout 1 -- touch ran
  stand c --check false
  eventually noted "c follow following a"
  kill "$a"
  eventually grep -q "the fence for 'a' ran past" b.err
  has "$(<b.err)" "cannot lead 'job': the fence for 'a' exited with status 4; once you know that it has stopped, run: zklock forget -n job"
  eventually shows job 'any(.aside[]; .reason | startswith("backing off: the fence for"))' true
  same "$(terms)" "a elect elected"
  not noted "c follow following b"
  [[ ! -e ran ]]
  zklock forget -n job
  ends "$b" 0
  [[ -e ran ]]
}

@test "forget leaves the record of a term that goes on" {
  enter a
  zklock forget -n job
  same "$(record '[.id, .ended] | tojson')" '["a",false]'
  kill "$a"
  ends "$a" 0
  same "$(record .ended)" true
  zklock forget -n job
  prints_nothing zk ls "$ZKLOCK_ROOT/state/terms"
}

@test "never two holders: a fence is killed before the lock moves" {
  fails_to_demote old
  start_relay
  start a zklock leader -z "$RELAY" --session-timeout 4s -n job --fence 'probe log holder deaf brood' -- touch ran
  eventually logged holder
  join next job
  relay silence
  eventually logged next
  outlives next 0.2
  took_turns holder next
  [[ ! -e ran ]]
}

@test "a candidate that has restarted knows its former self, and does not fence it" {
  start_relay
  enter a -z "$RELAY" --session-timeout 10m
  follow=(--on-follow 'echo "$ZKLOCK_LEADER $ZKLOCK_FORMER_SELF" >"$ZKLOCK_ID.follows"')
  host_dies "$a"
  enter a "${FENCE[@]}" "${follow[@]}"
  enter b "${follow[@]}"
  eventually test -s a.follows -a -s b.follows
  same "$(<a.follows),$(<b.follows)" "a 1,a "
  zk rm "$ZKLOCK_ROOT/locks/job/$(tickets job | sed -n 1p)"
  eventually leads a
  same "$(terms)" "a elect elected,a elect elected"
}

@test "only on-demote clears up after a candidate's own unclean term" {
  crashes a
  zklock leader -n job --id a -- true
  crashes b "${FENCE[@]}"
  zklock leader -n job --id b "${FENCE[@]}" --on-demote true -- true
  zklock leader -n job --id c "${FENCE[@]}" -- true
  same "$(grep 'fence [a-c]' hooks)" "b fence a"
}

@test "a failed fence is no failure for --keep-on-failure to keep" {
  fails_to_demote a
  start b zklock leader -n job --keep-on-failure --fence false -- true
  eventually grep -q "backing off" b.err
  zklock forget -n job
  ends "$b" 0
}

@test "a forget whose write comes late spares a term that has begun since" {
  fails_to_demote a
  start_relay
  relay stall multi
  start late zklock forget -n job -z "$RELAY" --session-timeout 10m
  eventually relay_counts bytes_held 1
  zklock forget -n job
  enter b
  eventually leads b
  relay heal
  ends "$late" 0
  same "$(record .id)" b
}

@test "without --fence an unclean term gets a warning, and is not held against its host later" {
  crashes old
  has "$(zklock leader -n job --id next --on-demote true -- true 2>&1)" "the term of 'old' in 'job' is not known to have ended"
  zklock leader -n job --fence 'touch ran' -- true
  [[ ! -e ran ]]
}

@test "a term record that is damaged, newer or closed stops only a candidate with a fence or on-demote" {
  # A lock's node that zklock has made is removed once it is empty, and alice would then make it hers.
  zk put "$ZKLOCK_ROOT/locks/job" ""
  for data in '{"version":2}' rubbish; do
    zk put "$ZKLOCK_ROOT/state/terms/job" "$data"
    has "$(zklock leader -n job -- true 2>&1)" "nobody can fence this term"
    for hook in --fence --on-demote; do
      start a zklock leader -n job "$hook" true -- touch ran
      eventually grep -q "backing off" a.err
      has "$(<a.err)" "cannot record the term of 'job'"
      kill "$a"
      ends "$a" 143
    done
    same "$(zk get "$ZKLOCK_ROOT/state/terms/job")" "$data"
  done
  zklock forget -n job
  # The queue stays open to all, and only the record is alice's.
  echo alice:secret >auth
  zklock leader -n job --auth-file auth -- true
  run -0 zklock leader -n job -- true
  has "$output" "denies access to '$ZKLOCK_ROOT/state/terms/job'"
  [[ ! -e ran ]]
}

@test "a durable term is fenced when it is evicted by force, and not when it ends in order" {
  start_relay
  enter a --persist 1h
  enter b --persist 1h -z "$RELAY" --session-timeout 3s "${FENCE[@]}"
  enter c "${FENCE[@]}"
  enter d "${FENCE[@]}"
  kill "$a"
  eventually leads b
  eventually noted "c follow following b"
  host_dies "$b"
  eventually not leads b
  refuses 64 "--force" evict -n job --to d
  zklock evict -n job --to d --force
  same "$(terms)" "a elect elected,a demote signal,b elect elected,d fence b,d elect elected"
}

# serve OPTIONS...: on-elect leaves a server that notes TERM, and on-demote notes which of the two it finds alive.
serve() {
  rm -f seen
  tool server 'trap "echo TERM >>seen; exit" TERM; touch serving; while :; do sleep 0.05; done'
  start a zklock leader -n job --on-elect "${BEFORE:-} setsid flock server.alive server &" "$@" --on-demote \
    'for each in command server; do flock -n $each.alive true || echo $each; done >>seen' -- flock command.alive probe log a brood
  eventually test -e serving -a -s log
  start next zklock -n job -- flock -n server.alive rm serving log
  eventually queued job 2
}

@test "what on-elect started lives through on-demote, and ends before the lock moves" {
  serve
  kill "$a"
  ends "$next" 0
  same "$(xargs <seen)" "server TERM"
  serve
  kill -KILL "$a"
  ends "$next" 0
  same "$(xargs <seen)" server
}

@test "never two holders: on a cut, what on-elect started lives through on-demote, and dies within the lease" {
  start_relay
  BEFORE='trap "" TERM;' serve -z "$RELAY" --session-timeout 10s --kill-after 1h
  relay silence
  ends "$next" 0
  same "$(xargs <seen)" server
}

@test "what on-elect started dies at once with its ticket, even during on-demote" {
  start a zklock leader -n job --on-elect 'flock alive probe log server deaf &' --on-demote 'probe log demote until=stop'
  eventually logged server
  kill "$a"
  eventually logged demote
  zklock evict -n job --force
  eventually flock -n alive true
  outlives demote 0.2
  touch stop
  ends "$a" 0
}

@test "--stop-signal takes the place of TERM, for a leader and for a plain run" {
  tool listen 'for each in TERM USR1; do trap "echo $each >>heard; exit" $each; done; touch ready; while :; do sleep 0.05; done'
  start a zklock leader -n job --stop-signal ' sigusr1' -- listen
  eventually rm ready 2>/dev/null
  zklock evict -n job
  eventually rm ready 2>/dev/null
  kill "$a"
  eventually not alive "$a"
  # The shell outlives its child, which would otherwise get the TERM for what a command leaves.
  start b zklock -n job --stop-signal "$(kill -l USR1)" -c 'trap : USR1; listen; true'
  eventually rm ready 2>/dev/null
  zklock evict -n job
  ends "$b" 76
  same "$(xargs <heard)" "USR1 USR1 USR1"
}

@test "what ignores --stop-signal gets TERM once the command has ended" {
  start a zklock -n job --stop-signal INT --kill-after 1h -c 'probe log a & wait'
  eventually logged a
  zklock evict -n job -w 30
  ends "$a" 76
}
