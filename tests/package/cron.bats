#!/usr/bin/env bats
# The crontabs of the package and the docs, with the environment that Debian's cron gives them.
load ../bats/helpers

# as_cron DIRECTORY: runs every line of the crontab on stdin, with zklock only there, and the jobs in /usr/bin.
as_cron() {
  mkdir -p .config/zklock
  printf '%s\n' "servers = $ZK_DIRECT" "root = $ZKLOCK_ROOT/$SRANDOM" >.config/zklock/config
  sed -E 's/^[0-9*]\S*( \S+){4} //' >lines
  unshare --mount sh -ec '
    mount -t tmpfs tmpfs /usr/local/bin
    mkdir -p "$1/upper" "$1/work"
    mount -t overlay overlay -o "lowerdir=/usr/bin,upperdir=$1/upper,workdir=$1/work" /usr/bin
    for job in invoice backup sync-mirror; do ln -s printenv /usr/bin/$job; done
    test "$0" = /usr/bin || mv /usr/bin/zklock "$0"
    exec env -i "HOME=$PWD" PATH=/usr/bin:/bin sh -e lines' "$1" "$ZKLOCK_TEST_LAYERS/$SRANDOM" |
    sed -n 's/^ZKLOCK_NAME=//p' | xargs
}

@test "each crontab finds zklock, from the package and from cmake --install" {
  for directory in /usr/bin /usr/local/bin; do
    same "$(as_cron $directory </usr/share/doc/zklock/examples/crontab)" "billing backup mirror"
    same "$(example docs/recipes.md '0 * * * *' | as_cron $directory)" billing
  done
}
