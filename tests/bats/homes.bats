#!/usr/bin/env bats
# Callers that reach one lock from several roots, or by its name and by its path.
load helpers

setup() {
  common_setup
  SHARED=$ZKLOCK_ROOT/shared/pool
  ONE=(-n "$SHARED" --root "$ZKLOCK_ROOT/one")
  TWO=(-n "$SHARED" --root "$ZKLOCK_ROOT/two")
  LONG=$ZKLOCK_ROOT/locks/p
}

@test "never two holders of a slot: a caller from another root, or with another spelling, is refused" {
  hold first "${ONE[@]}" --slots x,y
  refuses 64 "give every caller the same --root" "${TWO[@]}" --slots x,y -- touch ran
  same "$(zklock "${ONE[@]}" --slots x,y -- printenv ZKLOCK_SLOT)" y
  finish first
  same "$(zklock "${TWO[@]}" --slots x,y -- printenv ZKLOCK_SLOT)" x
  hold short -n p --slots x,y
  refuses 64 "spell the name alike" -n "$LONG" --slots x,y -- touch ran
  refuses 64 "spell the name alike" acquire -n "$LONG" --slots x,y --persist 1h
  # The same place, by way of a chroot.
  same "$(zklock -z "$ZK_DIRECT$ZKLOCK_ROOT" --root / -n p --slots x,y -- printenv ZKLOCK_SLOT)" y
}

# each_record FIRST... / LATER...: the first leaves each kind of record, and the later comes when it has gone.
each_record() {
  local words="$*" first later kind options
  read -ra first <<<"${words% / *}"
  read -ra later <<<"${words#* / }"
  for kind in '--once key' '--min-interval 1h' '--order 5' 'leader -q'; do
    read -ra options <<<"$kind"
    zklock "${options[@]}" "${first[@]}" -- true
    refuses 64 "its records are kept under --name=" "${options[@]}" "${later[@]}" -- touch ran
    zklock "${later[@]}" -- true
    refuses 64 "its records are kept under" forget "${later[@]}"
    refuses 64 "zklock forget" "${options[@]}" "${later[@]}" -- touch ran
    zklock forget "${first[@]}"
  done
  zklock "${later[@]}" --record -- true
}

@test "runs, orders and terms are not missed from another root" { each_record "${ONE[@]}" / "${TWO[@]}"; }
@test "nor by the path, after the name" { each_record -n p / -n "$LONG"; }
@test "nor by the name, after the path" { each_record -n "$LONG" --root "$ZKLOCK_ROOT/two" / -n p; }

@test "evict by another spelling tells of a failed on-demote too" {
  start a zklock leader -n p --on-demote false
  eventually shows p '.holders[0].ready' true
  for _ in evicts finds_none; do refuses 71 "has failed" evict -n "$LONG"; done
}

@test "the note of where the records are is no lock to status, and a lock with a plain name has none" {
  zklock -n plain --record -- true
  zklock -n "$LONG" --record -- true
  same "$(zklock status --names | xargs)" "$LONG plain"
  same "$(nodes %home)" "$LONG%home"
}

@test "a hold that is released from another root takes its receipt along" {
  zklock acquire "${ONE[@]}" --persist 1h --owner me
  zklock release "${TWO[@]}" --owner me
  zklock acquire "${ONE[@]}" --persist 1h --owner me
}
