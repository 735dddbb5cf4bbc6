#!/usr/bin/env bats
# acquire --persist, --owner and --slot.
load helpers

owners() { look "$1" '[.holders[].owner] | join(" ")'; }

@test "acquire --persist leaves no process, and its token checks and releases" {
  token=$(zklock acquire -n job --persist 1h --note "$ZKLOCK_ROOT")
  not pgrep -f -- "--note $ZKLOCK_ROOT\$"
  prints_nothing zk ls "$ZKLOCK_ROOT/state/companions"
  same "$(look job '.holders[] | [.token, .state, .owner, .pid] | join(",")')" "$token,acquired,,"
  same "$(look job '.holders[] | [.expires, .since | .[:19] + "Z" | fromdate] | (.[0] - .[1]) / 60 | floor')" 60
  zklock check -n job --token "$token"
  refuses 75 "run: zklock release -n job --token $token" -n job --nonblock -- touch ran
  zklock release -n job --token "$token"
  refuses 0 "nothing was done" release -n job --token "$token"
  nothing_remains
}

@test "an ordinary holder and a waiter have a state too, but no owner and no expiry" {
  token=$(zklock acquire -n job --shared --max-time 1m)
  hold holder -n job --shared
  join next job --persist 1h
  same "$(look job '[.holders[], .waiters[] | .state, .owner, .expires] | tostring')" \
    '["acquired",null,null,"running",null,null,"waiting",null,null]'
  zklock release -n job --token "$token"
}

@test "the same owner gets the same token at once, past any waiter, and renews the hold" {
  token=$(zklock acquire -n job --persist 1m --owner me --supersede)
  join next job --supersede
  same "$(zklock acquire -n job --persist forever --owner $' me\r' --supersede --note again)" "$token"
  same "$(zklock acquire -n job --persist forever --owner me --nonblock)" "$token"
  same "$(look job '.holders[] | .expires + " " + .note')" "never again"
  refuses 64 "on other terms" acquire -n job --persist 1m --owner me --shared
  refuses 76 "does not hold" check -n job --owner Me
  refuses 0 "nothing was done" release -n job --owner other
  zklock release -n job --owner me
  finish next
  nothing_remains
}

@test "calls of one owner that arrive together, or wait together, share one hold and one slot" {
  for blocked in no yes; do
    [[ $blocked == no ]] || for tag in a b; do hold "$tag" -n job --limit 2; done
    for i in {1..6}; do start "c$i" zklock acquire -n job --limit 2 --persist 1h --owner me --report "r$i"; done
    [[ $blocked == no ]] || eventually queued job 8
    [[ $blocked == no ]] || finish a b
    for pid in "${STARTED[@]: -6}"; do ends "$pid" 0; done
    same "$(cat c?.out | sort -u | wc -l) $(jq -r .slot r? | sort -u | wc -l)" "1 1"
    has "$(zklock check -v -n job --owner me 2>&1)" "holds slot '$(jq -r .slot r1)'"
    zklock release -n job --owner me
    nothing_remains
  done
}

@test "release --owner is 76 once after an expiry or an eviction, and else 0" {
  lost() {
    refuses 76 "had lost it already" release -n job "$@"
    refuses 0 "nothing was done" release -n job --owner me
    nothing_remains
  }
  refuses 0 "nothing was done" release -n job --owner me
  zklock acquire -n job --persist 1ms --owner me
  lost --owner me
  token=$(zklock acquire -n job --persist forever --owner me --limit 2)
  zklock evict -n job
  lost --token "$token"
  first=$(zklock acquire -n job --persist 1ms --owner me)
  (($(zklock acquire -n job --persist 1h --owner me --force) > first))
  zklock release -n job --owner me
  refuses 0 "nothing was done" release -n job --owner me
}

@test "an expired hold is gone for check, status and a caller that does not wait" {
  expire() { zklock acquire -n job --persist 1ms --owner me --slots a,b --slot a --force; }
  expire
  refuses 76 "it is free" check -n job --owner me
  expire
  queued job 0
  expire
  zklock -n job --slots a,b --slot a --nonblock -- true
  start watcher zklock status --watch --json -n other
  eventually lines watcher.out 1
  zklock acquire -n other --persist 4s
  eventually grep -q acquired watcher.out
  free() { tail -n 1 watcher.out | grep -qF '"holders":[]'; }
  eventually free
}

@test "an expired hold sets no terms for later callers, and a live one does" {
  zklock acquire -n job --limit 2 --persist 1ms
  zklock acquire -n job --limit 3 --persist 1h
  refuses 64 "a limit of 3" -n job -- touch ran
}

@test "the receipts of holds that expire are bounded" {
  zk many "$ZKLOCK_ROOT/state/receipts/job" 1200
  zklock acquire -n job --persist 1h --owner me
  same "$(zk ls "$ZKLOCK_ROOT/state/receipts/job" | wc -l)" 1100
}

@test "a renewal does not make a free slot look busy" {
  renew=(zklock acquire -n job --limit 2 --persist 1h --owner me)
  "${renew[@]}"
  start renewer sh -c 'until test -e stop; do "$@"; done' sh "${renew[@]}"
  for _ in {1..60}; do zklock -n job --limit 2 --nonblock -- true; done
  touch stop
  ends "$renewer" 0
}

@test "a suggested command repeats the flags that lead to the lock" {
  for name in -x 'x '; do
    zklock acquire --root "$ZKLOCK_ROOT/a b/" --name="$name" --persist 1h --owner=-y
    run -75 zklock --root "$ZKLOCK_ROOT/a b/" --no-tls --name="$name" --nonblock -- true
    has "$output" " --no-tls"
    sh -c "${output#*run: }"
    nothing_remains
  done
}

@test "evict of an expired hold spares the waiter that comes after it" {
  zklock acquire -n job --persist 1ms
  zk put "$ZKLOCK_ROOT/locks/job/other-lock-0000000009" other
  refuses 0 "had ended already" evict -n job --force
  queued job 1
}

@test "an acquire that cannot print its token leaves no hold, but does not end the one that it renewed" {
  run -71 sh -c 'zklock acquire -n job --limit 2 --persist forever --owner me >/dev/full'
  nothing_remains
  zklock acquire -n job --persist forever --owner me
  run -71 sh -c 'zklock acquire -n job --persist forever --owner me >/dev/full'
  zklock check -n job --owner me
}

@test "an owner is any 255 bytes, and stays text" {
  owner=$(printf "\033[2J\xff\$(touch ran)'/%0236d" 1)
  zklock acquire -n job --persist 1h --owner "$owner"
  zklock check -n job --owner "$owner"
  refuses 76 "does not hold" check -n job --owner "${owner/$'\xff'/$'\xfe'}"
  has "$(zklock status)" '\x1b[2J\xff'
  refuses 75 "--owner '\\x1b[2J\\xff\$(touch ran)'\\''/" -n job --nonblock -- touch ran
  zklock release -n job --owner "$owner"
}

@test "callers with different roots honour each other's durable tickets on a lock that is a path" {
  lock=$ZKLOCK_ROOT/by-path
  hold holder -n "$lock"
  join first "$lock" --persist 1h --root "$ZKLOCK_ROOT/one"
  join second "$lock" --root "$ZKLOCK_ROOT/two"
  finish holder first second
  took_turns holder first second
}

@test "recipe: a fleet reboots two at a time, and a host that does not come back keeps its slot" {
  tool hostname 'echo "$HOST"'
  tool reboot 'echo "$HOST" >>down'
  boot() { HOST=$1 sh -ec "$(example docs/recipes.md 'release -n reboot')"; }
  boot web1
  for i in 1 2 3 4; do
    start "web$i" env "HOST=web$i" sh -c "$(example docs/recipes.md 'acquire -n reboot')"
    eventually queued reboot "$i"
    ((i > 2)) || eventually lines down "$i"
  done
  same "$(xargs <down)" "web1 web2"
  boot web2
  ends "$web3" 0
  same "$(xargs <down), $(owners reboot)" "web1 web2 web3, web1 web3"
  boot web3
  ends "$web4" 0
  boot web4
  same "$(zklock status | sed 1d | awk '{ print $2, $7, $8 }')" "acquired never web1"
  boot web1
  nothing_remains
}

@test "recipe: a pause for maintenance begins once the job is quiet, and tells later runs why" {
  hold holder -n billing
  start pause sh -c "$(example docs/recipes.md '--owner maintenance' | sed -n 1p)"
  eventually queued billing 2
  [[ ! -s pause.out ]]
  finish holder
  ends "$pause" 0
  refuses 75 "\"database upgrade\") until $(look billing '.holders[0].expires'); to end that hold, run: \
zklock release -n billing --owner maintenance" -n billing --min-interval 1m --nonblock -- touch ran
  sh -c "$(example docs/recipes.md '--owner maintenance' | sed -n 2p)"
  zklock -n billing --nonblock -- true
}

@test "recipe: a device is taken out of its pool by hand once its job has ended, and no other slot idles" {
  pool=(--slots 'usb1,usb2,usb3')
  hold busy -n devices "${pool[@]}" --slot usb2 --id busy
  start repair sh -c "$(example docs/recipes.md '--slot usb2' | sed -n 1p)"
  eventually queued devices 2
  for tag in one two three; do
    join "$tag" devices "${pool[@]}"
    [[ $tag == three ]] || eventually logged "$tag"
  done
  finish busy
  ends "$repair" 0
  finish one
  eventually logged three
  same "$(awk '$2 != "busy" { print $2, $4 }' log | sort -u | xargs)" "one usb1 three usb1 two usb3"
  sh -c "$(example docs/recipes.md '--slot usb2' | sed -n 2p)"
  same "$(zklock -n devices "${pool[@]}" --nonblock -- printenv ZKLOCK_SLOT)" usb2
}

@test "--slot waits for a holder that got that slot by chance, and later callers use the rest" {
  hold first -n job --limit 2 --id first
  refuses 75 "held by first" -n job --limit 2 --slot 1 --nonblock -- touch ran
  for tag in pinned again; do join "$tag" job --limit 2 --slot 1; done
  hold other -n job --limit 2 --id other
  same "$(look job '[.holders[].id, "|", .waiters[].id] | join(" ")')" "first other | pinned again"
  zklock check -n job --token "$(look job '.holders[1].token')"
  join last job --limit 2
  finish first pinned again last other
  order=$(timeline 2)
  same "$order" "first other pinned again last"
  same "$(zklock -n job --slots only --slot only -- printenv ZKLOCK_SLOT)" only
}

@test "recipe: a device that fails fast takes one job of twenty, until it is put back" {
  tool test-device 'echo "$1" >>used; test "$1" != usb2 && sleep 0.1'
  for i in {1..20}; do start "c$i" sh -c "$(example docs/recipes.md test-device)"; done
  for pid in "${STARTED[@]}"; do eventually not alive "$pid"; done
  same "$(wc -l <used) $(grep -c usb2 used)" "20 1"
  same "$(look devices '.holders[] | .slot + " " + .state')" "usb2 failed"
  sh -c "$(cat c*.err | sed 's/.*run: //')"
  nothing_remains
}
