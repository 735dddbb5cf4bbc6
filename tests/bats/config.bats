#!/usr/bin/env bats
# Config files, the environment, and which of them wins.
load helpers

setup() {
  common_setup
  ROOT=$ZKLOCK_ROOT
  unset ZKLOCK_SERVERS ZKLOCK_ROOT ZKLOCK_SESSION_TIMEOUT
  export ZKLOCK_CONFIG=config
}

@test "flag beats environment beats file, and -v says where each came from" {
  printf '%s\n' "servers = $ZK_DIRECT" "root = /wrong" "session-timeout = 1h" "id = from-file" >config
  ZKLOCK_ROOT=$ROOT ZKLOCK_SESSION_TIMEOUT=2h run -0 zklock -v --session-timeout 7s -n job -- zklock status --json -n job
  has "$output" "servers = $ZK_DIRECT (from servers at config:1)"
  has "$output" "root = $ROOT (from ZKLOCK_ROOT)"
  has "$output" "session-timeout = 7s (from --session-timeout)"
  has "$output" '"id":"from-file"'
}

@test "the user's file lies over /etc/zklock.conf" {
  need "user namespaces" unshare --map-root-user --mount true
  unset ZKLOCK_CONFIG
  mkdir -p etc xdg/zklock home/.config/zklock
  printf '%s\n' "servers = $ZK_DIRECT" "root = /wrong" >etc/zklock.conf
  echo "root = $ROOT/xdg" >xdg/zklock/config
  echo "root = $ROOT/home" >home/.config/zklock/config
  path() { unshare --map-root-user --mount env "$@" sh -c 'mount --bind etc /etc && zklock status --json -n job' | jq -r .path; }
  same "$(path "XDG_CONFIG_HOME=$PWD/xdg")" "$ROOT/xdg/locks/job"
  same "$(path XDG_CONFIG_HOME= "HOME=$PWD/home")" "$ROOT/home/locks/job"
  same "$(path XDG_CONFIG_HOME= "HOME=$PWD")" /wrong/locks/job
}

@test "a file as people save it means the same" {
  while read -r format; do
    printf %b "$(sed "s|@Z|$ZK_DIRECT|g; s|@R|$ROOT|" <<<"$format")" >config
    same "$(zklock status --json -n job | jq -r .path)" "$ROOT/locks/job"
  done <<'END'
servers=@Z\nroot=@R
\xef\xbb\xbfservers = @Z\r\n\r\nroot = @R\r\n
# note\rservers = @Z\rroot = @R\r
\n  Servers\t=  "@Z, @Z"  \n; note\nROOT = '@R/' # note\nSession_Timeout = 10S\n
servers = @Z\nservers = @Z\nroot = @R\ntls = No\n
"servers" = @Z # note\nroot = "@R" ; note\nsession-timeout = 10s ; note\n\xef\xbb\xbfid = a\n
# a note\rservers = @Z\nroot = @R\n
END
}

@test "a line that cannot be used is 78, naming the file, the line and the cause" {
  while IFS='|' read -r line reason; do
    printf 'servers = %s\n%b\n' "$ZK_DIRECT" "$line" >config
    refuses 78 "$reason" -n job -- touch ran
  done <<'END'
server = zk1|config:2: unknown key 'server'
servers = other|config:2: servers is set a second time
root /locks|config:2: it is not of the form key = value
root: /locks|config:2: it is not of the form key = value
[zklock]|config:2: the file has no sections
nonblock = true|config:2: nonblock is for one call
root = /a#b|config:2: it has a # inside a word
root = /a ; shared|config:2: the ; could begin a comment, or be a part of the value
root = /a;shared|the path has ';'
root = /a\xc2\xa0b|the path has the character U+00A0
id =\xc2\xa0web1|config:2: the value has the character U+00A0 at its start
id == web1|config:2: the value has '=' at its start
root = "/a|config:2: it opens a quote
id = $HOSTNAME|config:2: nothing is expanded
id = "web-$(hostname)"|config:2: nothing is expanded
auth = a:b|config:2: a password has no place
no-tls = yes|config:2: no-tls is a flag; write tls = no
session-timeout = 30000|write 30000ms
session-timeout = soon|'soon' for session-timeout at config:2
tls = maybe|neither true nor false
r\x00o\x00|save it as UTF-8
END
}

@test "servers that are parted by a semicolon do not lose the rest and their chroot" {
  echo "servers = $ZK_DIRECT ; $ZK_DIRECT/app" >config
  refuses 78 "put commas between servers" -n job -- touch ran
}

@test "a value in quotes is taken whole, and a comment is no part of one" {
  while IFS='|' read -r line id; do
    printf '%s\n' "servers = $ZK_DIRECT" "root = $ROOT" "$line" >config
    same "$(zklock leader -q -n job -- printenv ZKLOCK_ID)" "$id"
  done <<'END'
id = "a #b"|a #b
id = 'a ;b' # it's "so"|a ;b
id = "say "a""|say "a"
id = '$HOME'|$HOME
id = web1 ; the first|web1
id = a;b=c it's|a;b=c it's
END
}

@test "a file that is missing, unreadable or endless is 78" {
  refuses 78 "cannot read the config file 'config': No such file" -n job -- touch ran
  refuses 78 "Is a directory" --config . -n job -- touch ran
  refuses 78 "File too large" --config /dev/zero -n job -- touch ran
  unprivileged
  mkdir zklock
  (umask 777 && : >zklock/config)
  run -78 "${NOBODY[@]}" env -u ZKLOCK_CONFIG "XDG_CONFIG_HOME=$PWD" zklock -n job -- true
  has "$output" "zklock/config': Permission denied"
}

@test "settings pass on to check inside the command, wherever it goes" {
  mkdir etc
  echo me:secret >etc/auth
  printf '%s\n' "servers = $ZK_DIRECT" "root = $ROOT" "auth-file = auth" >etc/config
  zklock --config etc/config -n job -c 'cd / && zklock check'
}

@test "the example config is valid, with every line switched on" {
  sed -nE 's/^#? ?([a-z-]+ = )/\1/p' "$PROJECT/packaging/zklock.conf" >config
  lines config 10
  ZKLOCK_AUTH_FILE='' ZKLOCK_ACL='' ZKLOCK_SASL='' ZKLOCK_TLS=no zklock leader -z "$ZK_DIRECT" --root "$ROOT" -n job -- true
}
