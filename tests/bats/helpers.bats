#!/usr/bin/env bats
# The helpers' own checks fail when they cannot tell.
load helpers

# verdict LINE: of Bats, on a test that has only that line.
verdict() {
  printf '%s\n' "load $PROJECT/tests/bats/helpers" "@test inner {" "$1" "}" >inner.bats
  # The Bats that is first on PATH here is one of its inner parts.
  env -i "PATH=${PATH//"$BATS_LIBEXEC:"/}" "ZKLOCK_SERVERS=$ZKLOCK_SERVERS" "CI=${CI:-}" bats --tap inner.bats >inner.out || true
  sed -nE 's/^(ok|not ok) 1 inner( # skip)?.*/\1\2/p' inner.out
}

@test "a check for nothing passes only if its command has worked" {
  while read -r check; do
    same "$check: $(verdict "PYTHON=true; $check")" "$check: ok"
    same "$check: $(verdict "PYTHON=false; $check")" "$check: not ok"
  done <<'END'
nothing_remains
PATIENCE=0 eventually no_tickets job
same "$(zk ls /)" ""
same "$("$PYTHON" | wc -l) $(true)" "0 "
END
}

@test "a command that cannot tell does not say no" {
  same "$(verdict 'not grep word /dev/null')" ok
  for check in 'not grep word missing' 'not no-such-helper' 'not alive ""' 'not shows job .misspelt[] 1'; do
    same "$check: $(verdict "$check")" "$check: not ok"
  done
}

@test "a test whose needs are not met is skipped, but fails under CI" {
  same "$(CI='' verdict 'need luck false')" "ok # skip"
  same "$(CI=true verdict 'need luck false')" "not ok"
}
