#!/usr/bin/env bats
# Bad input gets one message and its status, and runs nothing.
load helpers

@test "no name, no command, or two commands" {
  refuses 64 "zklock -n NAME -- COMMAND"
  refuses 64 "name it with -n NAME" -- touch ran
  refuses 64 "put the command after --" -n job
  refuses 64 "the command after -- is missing" -n job --
  refuses 64 "choose one" -n job -c 'touch ran' -- touch ran
  refuses 64 "it is empty" -n job -c ''
}

@test "flock's -n is refused, and the difference explained" {
  refuses 64 "add --nonblock" -n job touch ran
  refuses 64 "add --nonblock" -n /var/lock/job touch -a ran
  refuses 64 "flock's -n is --nonblock here" -n --nonblock -- touch ran
  refuses 64 "without a value" -n -- touch ran
  refuses 64 "without a value" --name= job -- touch ran
}

@test "an option is never taken for a value, however it is spelt, unless it follows an equals sign" {
  for name in -n -xn -vxn --name; do
    for next in --nonblock --nb -s -sv -sw -w5 -E0 -zzk:2181 --wait=5 --json; do refuses 64 "cannot use $name without a value" "$name" "$next" -- touch ran; done
  done
  refuses 64 "write --note=VALUE" -n job --note --nonblock -- touch ran
  refuses 64 "cannot use -w without a value" -n job -w
  same "$(zklock --name=--x -- printenv ZKLOCK_NAME) $(zklock -n--nb -- printenv ZKLOCK_NAME)" "--x --nb"
  for text in '-not an option' -1 -wip -cX9_k -zebra --frobnicate '--verbose=3 run'; do zklock -n "$text" --note "$text" -- true; done
}

@test "--slots with a number is one slot, with a hint at --limit" {
  run -0 --separate-stderr zklock -n job --slots 3 -- printenv ZKLOCK_SLOT
  same "$output" 3
  has "$stderr" "use --limit 3"
  same "$(zklock -q -n job --slots 3 -- true 2>&1)$(zklock -n job --slots 0 -- true 2>&1)" ""
}

@test "bad names" {
  refuses 64 "it is empty" -n '' -- touch ran
  refuses 64 "it has 256 bytes" -n "$(printf %0256d 0)" -- touch ran
  for path in / /a/ /a//b /a/../b; do refuses 64 "a znode path" -n "$path" -- touch ran; done
  refuses 64 "forbids '\x1b'" -n $'/a\e[2J' -- touch ran
  mapfile -t names < <(seq -f '--name=%g' 65)
  refuses 64 "by name and by path" -n job -n "$ZKLOCK_ROOT/locks/job" -- touch ran
  refuses 64 "at most 64" "${names[@]}" -- touch ran
}

@test "bad values" {
  for duration in soon 5x 1h30 -1 1.2.3 '' 1s1h 9999d; do refuses 64 "for --wait" -n job -w "$duration" -- touch ran; done
  refuses 64 "it is ambiguous" -n job --every 1M -- touch ran
  refuses 64 "divides a day" -n job --every 7m -- touch ran
  refuses 64 "from 1 to 100" -n job --once k --attempts 0 -- touch ran
  refuses 64 "for --order" -n job --order v7 -- touch ran
  refuses 64 "from 0 to 255" -n job -E 256 -- touch ran
  refuses 64 "more than zero" -n job --max-time 0 -- touch ran
  refuses 64 "from 100ms to 1d" -n job --session-timeout 0 -- touch ran
  refuses 64 "one of stop, continue" -n job --on-loss maybe -- touch ran
  refuses 64 "1025 bytes" -n job --note "$(printf %01025d 0)" -- touch ran
  refuses 64 "from 1 to 1000" -n job --limit 1001 -- touch ran
  refuses 64 "names 'a' twice" -n job --slots 'a, b,a' -- touch ran
  refuses 64 "starts with a slash" -n job --root locks -- touch ran
  refuses 64 "for --report" -n job --report no/such/file -- touch ran
}

@test "a bad server list is 64 from a flag, and 78 from the environment" {
  for list in /chroot a,,b a:0 a:99999 a:b ::1 'a b' zk://a a/x,b/x '[::1'; do
    refuses 64 "for --servers" -z "$list" -n job -- touch ran
    ZKLOCK_SERVERS=$list refuses 78 "for ZKLOCK_SERVERS" -n job -- touch ran
  done
  ZKLOCK_SERVERS='' refuses 78 "a server is missing" -n job -- touch ran
}

@test "unknown and misplaced options" {
  refuses 64 "'--frobnicate': unknown option" -n job --frobnicate=secret -- touch ran
  refuses 64 "'--json': it is only for zklock status" -n job --json -- touch ran
  refuses 64 "'stauts': unknown command; there are zklock -n NAME -- COMMAND, leader, status" stauts
  refuses 64 "remove --" status -- touch ran
}

@test "options that make no sense together change nothing" {
  while read -ra options; do
    refuses 64 "cannot use" -n job "${options[@]}" -- touch ran
  done <<'END'
-s -x
-s --limit 2
--limit 2 --slots a,b
--nonblock -w 5
--once k --min-interval 1m
--once k --shared
--retry-failed
--every 1h --once k
--every 1h --min-interval 1m
--every 1h --shared
--every 1h --record
--every 1h -n other
--record --limit 2
--attempts 2
--attempts 2 --record
--force
--force --order 1 --shared
--order 1 --nonblock
--order 1 --compat kazoo
--supersede --nonblock
-n other --limit 2
-v -q
--compat kazoo --limit 2
--compat curator --shared
--compat curator-rw --once k
END
  refuses 64 "cannot use" status --prometheus --json
  refuses 64 "cannot use" check -n job --succeeded-within 1h --token 1
  refuses 64 "give -n NAME, or --older-than D" forget
  no_nodes
}

@test "the command's word may follow options, and a lock may be named after one" {
  same "$(zklock -z "$ZK_DIRECT" -n status status --json | jq -r .name)" status
  same "$(zklock -n status -- echo ran)" ran
  same "$(zklock -sn release -- printenv ZKLOCK_NAME) $(zklock -n help -- printenv ZKLOCK_NAME)" "release help"
  same "$(zklock -qn job status --json | jq -r .name)" job
}

@test "--help and --version go to stdout, whatever the configuration" {
  export ZKLOCK_CONFIG=missing
  has "$(zklock --help)" "--nonblock"
  has "$(zklock leader -h)" "--on-elect"
  same "$(zklock help)" "$(zklock --help)"
  same "$(zklock help leader)" "$(zklock leader --help)"
  refuses 64 "'stauts': unknown command" help stauts
  [[ $(zklock -V) == "zklock "[0-9]* ]]
}

@test "--help leads with five options, and has the others in small groups" {
  group() { zklock "${@:2}" --help | awk -v RS= "NR == $1" | grep -oE '^  (-., |    )--[a-z-]+' | cut -c 7- | xargs; }
  same "$(group 2)" "--name --servers --nonblock --wait --every"
  same "$(group 2 leader)" "--name --servers --on-elect --on-demote --fence"
  same "$(group 2 acquire)" "--name --servers --nonblock --wait --pid"
  same "$(group 2 evict)" "--name --servers --wait --token --to --force --note"
  has "$(zklock --help | grep -e ' --force  ')" "Run although it would be skipped"
  has "$(zklock acquire --help | grep -e ' --force  ')" "although its owner has lost a hold"
  has "$(zklock evict --help | grep -e ' --force  ')" "Delete the ticket"
  for word in "" leader acquire; do
    zklock ${word:+"$word"} --help | awk -v RS= -F '\n' '$1 ~ /:$/ && (NF < 2 || NF > 11) { exit 1 }'
  done
}

@test "the sandbox passes on input and status, and leaves nothing behind" {
  mkdir tmp
  run -7 env TMPDIR="$PWD/tmp" zklock-sandbox -- sh -c "cat \$ZKLOCK_SANDBOX/1/pid >pid; zklock -n job -- cat; exit 7" <<<hello
  same "$output" hello
  not alive "$(<pid)"
  same "$(ls tmp)" ""
  run -64 zklock-sandbox --nodes many
}

@test "a sandbox takes no port of another, whose server may only be stopped" {
  mkdir zklock-sandbox.other
  seq -f zklock-sandbox.other/port.%g 10200 31999 | xargs touch
  servers=$(TMPDIR=$PWD zklock-sandbox -- printenv ZKLOCK_SERVERS)
  ((${servers##*:} < 10200))
}
