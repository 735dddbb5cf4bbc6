#!/usr/bin/env bats
# What the command leaves running, and processes that zklock may not kill.
load helpers

# For a daemon, which is outside the test's process groups.
teardown() {
  [[ ! -s daemon.pid ]] || kill "$(head -n 1 daemon.pid)" || true
  common_teardown
}

@test "never two holders: work in the background keeps the lock, and one line says so" {
  start holder zklock -n job -c 'probe log holder until=holder.stop & echo $! >work; setsid sleep 60 & echo $! >daemon.pid; exit 3'
  eventually logged holder
  join next job
  eventually test -s holder.err
  outlives holder 1
  touch holder.stop
  ends "$holder" 3
  finish next
  took_turns holder next
  same "$(<holder.err)" "zklock: keeping lock 'job' for process $(<work) (probe), which the command has left running;\
 start a daemon with setsid and its output redirected, or add --leftovers leave"
  alive "$(<daemon.pid)"
}

# keeps_lock WORDS...: for a zklock under those words whose command leaves the probe holder.
keeps_lock() {
  rm -f log ./*.stop
  start holder "$@"
  eventually grep -q "keeping lock" holder.err
  join next job
  outlives holder 0.2
  finish holder next
  took_turns holder next
}

@test "so does work below a daemon, in another process group, or in a session that the command has opened" {
  work='probe log holder until=holder.stop'
  keeps_lock zklock -n job -c "($work & exec setsid tail --pid=\$! -s 0.1 -f /dev/null) &"
  keeps_lock zklock -n job -- bash -c "set -m; $work &"
  keeps_lock zklock -n job -- setsid sh -c "$work &"
}

@test "work is told from a daemon under hidepid, and through an outer namespace's /proc" {
  script='setsid sleep 60 & echo $! >daemon.pid; probe log holder hidden until=holder.stop &'
  keeps_lock unshare --map-root-user --pid --fork zklock -n job -c "${script/echo*pid;/}"
  hardened
  keeps_lock "${HARDENED[@]}" zklock -n job -c "$script"
}

@test "work in the background dies with the lock, and a run that is stopped meanwhile is no success" {
  start_relay
  start holder zklock -n job -z "$RELAY" --session-timeout 3s -c 'probe log holder deaf &'
  eventually logged holder
  join next job
  relay silence
  ends "$holder" 76
  passes_on_cleanly
  start holder zklock -n job --once key -c 'flock alive sleep 60 &'
  eventually grep -q "keeping lock" holder.err
  kill "$holder"
  eventually not alive "$holder"
  flock -n alive true
  same "$(look job .last_run.result)" interrupted
}

# lives_on SCRIPT: it starts a daemon, and writes its pid to daemon.pid.
lives_on() {
  run -0 zklock -n job --max-time 60 -c "($1) >daemon.err 2>&1 3>&-"
  no_tickets job
  alive "$(head -n 1 daemon.pid)"
}

@test "a daemon lives on without the lock, though it takes a moment to leave the session" {
  lives_on 'sh -c "sleep 0.3; exec setsid sleep 60" & echo $! >daemon.pid'
}

@test "so does ssh-agent" { lives_on 'eval "$(ssh-agent -a agent.socket)"; echo $SSH_AGENT_PID >daemon.pid'; }

@test "so does gpg-agent" {
  mkdir -m 700 gnupg
  export GNUPGHOME=$PWD/gnupg
  lives_on 'gpg-agent --daemon; gpg-connect-agent "getinfo pid" /bye | sed -n "s/^D //p" >daemon.pid'
}

@test "so does a server of pg_ctl start" {
  unprivileged
  tools=/usr/lib/postgresql/15/bin
  "${NOBODY[@]}" "$tools/initdb" --no-sync -A trust data
  lives_on "${NOBODY[*]} $tools/pg_ctl -D data -o \"-h '' -k $PWD\" start; head -n 1 data/postmaster.pid >daemon.pid"
}

@test "--leftovers leave frees the lock at once" {
  zklock -n job --leftovers leave -c 'sleep 60 >/dev/null 2>&1 3>&- & echo $! >daemon.pid'
  no_tickets job
  alive "$(<daemon.pid)"
}

@test "--leftovers wait keeps the lock for daemons too, and --leftovers kill ends them" {
  start holder zklock -n job --leftovers wait -c 'setsid probe log holder brood until=holder.stop & exit 0'
  eventually logged holder
  join next job
  outlives holder 0.3
  finish holder next
  run -4 zklock -n job --leftovers KILL --kill-after 0.2 -c 'probe log stray deaf brood & until grep -q stray log; do :; done; exit 4'
  zklock -n job -- probe log last for=0.2
  took_turns holder next stray last
}

# Gives the unprivileged user a program "become", which makes it another, as sudo would.
offer_other_user() {
  need_root
  unprivileged
  install -m 4755 -o 65533 "$(command -v setpriv)" bin/become
  need "set-user-ID programs" "${NOBODY[@]}" become --reuid=65533 true
}

@test "another user's set-user-ID program is refused before zklock connects" {
  offer_other_user
  reserve_dead_port
  for words in '-- become' '-- bin/become' '--persist 1h -- become' '--keep-on-failure --persist 1h -- become' 'leader -- become'; do
    read -ra arguments <<<"$words"
    run -71 "${NOBODY[@]}" zklock -z "127.0.0.1:$DEAD" --connect-timeout 1 -n job "${arguments[@]}" --reuid=65533 touch ran
    has "$output" "become': it becomes the user 65533, so zklock could not kill it"
  done
  [[ ! -e ran ]]
}

@test "it runs where the lock needs no kill, zklock may kill it, or it cannot change user" {
  offer_other_user
  for words in '--on-loss continue' '--persist forever' --keep-on-failure; do
    read -ra arguments <<<"$words"
    same "$("${NOBODY[@]}" zklock -n job "${arguments[@]}" -- become --reuid=65533 id -ru 2>&1)" 65533
  done
  same "$(zklock -n job -- bin/become --reuid=65533 id -ru 2>&1)" 65533
  same "$("${NOBODY[@]}" setpriv --no-new-privs zklock -n job -- become id -u 2>&1)" 65534
}

@test "another user's process that turns up later is named once, while all is still well" {
  offer_other_user
  start holder "${NOBODY[@]}" zklock -n job --session-timeout 4s \
    -c 'become --reuid=65533 probe log holder until=holder.stop & echo $! >other; wait'
  eventually test -s holder.err
  outlives holder 1.5
  finish holder
  has "$(<holder.err)" "cannot kill process $(<other) ("
  has "$(<holder.err)" "if lock 'job' is lost: it runs as another user"
  same "$(wc -l <holder.err)" 1
}
