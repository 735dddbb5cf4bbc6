#!/usr/bin/env bats
# The manifests of docs/containers.md, each command as PID 1 in a read-only root, with a uid that has no name.
load ../bats/helpers
load ../bats/certificates

readonly PAGE=docs/containers.md

setup() {
  common_setup
  is_static
  need "root, and namespaces" unshare --mount --pid --uts --fork chroot / true
  build_image
  authority ca
  server_keys 1
  own_sandbox --tls keys.pem --set ssl.clientAuth=none
  mount_secret
  chmod -R a+rX root
  export ZK_DIGEST=alice:hunter2 ZKLOCK_AUTH=alice:hunter2 ZKLOCK_ROOT=/zklock
}

# The three programs of the page are the probe, which logs to the only place that can be written.
build_image() {
  mkdir -p root/{proc,out,run/zklock,usr/local/bin} dist
  chmod a+w root/out
  ln -s root/out/log log
  cp "$(command -v zklock)" dist/zklock-static
  read -r _ from to < <(example "$PAGE" COPY)
  cp "$from" "root$to"
  for program in invoice migrate scheduler; do cp "$(command -v probe)" "root/usr/local/bin/$program"; done
  ldd /bin/sh /usr/bin/env | grep -o '/[^ :]*' | sort -u | xargs cp -L --parents -t root
  cp -L --parents -t root /usr/share/zoneinfo/Europe/Berlin
}

# With links, as a kubelet lays it out.
mount_secret() {
  echo alice:hunter2 >auth
  tool kubectl "shift 4; mkdir root/run/zklock/..1; ln -s ..1 root/run/zklock/..data
    for file; do [ \$file = --from-file ] || { cp \$file root/run/zklock/..1; ln -s ..data/\$file root/run/zklock; }; done"
  SERVERS=127.0.0.1:${ZKLOCK_SANDBOX_TLS##*:} sh -ec "$(example "$PAGE" 'create secret')"
}

# pod MARK NAME command|probe [ARGUMENTS...]: sets POD to the words that run that part of the manifest.
pod() {
  example "$PAGE" "$1" >manifest.yml
  mapfile -d '' words < <("$PYTHON" "$SUPPORT/pod.py" manifest.yml "${@:2}")
  POD=(unshare --mount --uts --pid --fork --kill-child sh -ec 'hostname "$0"
    mount -o bind,ro root root; mount -t proc proc root/proc
    mount --bind root/out root/out; mount -o remount,bind,rw root/out
    exec chroot --userspec=54321:54321 root /usr/bin/env -i PATH=/usr/local/bin:/bin "$@"' "$2"
    "$(example "$PAGE" COPY | sed -n 's/^ENV //p')" "${words[@]}")
}

first_process() { pgrep -P "$1"; }

@test "container: a CronJob runs once in all clusters, by the day of its zone, and again only after a failure" {
  pod CronJob east command
  run "${POD[@]}"
  ((status != 0))
  for cluster in west north; do
    pod CronJob "$cluster" command /out/log "$cluster" for=0
    "${POD[@]}"
  done
  logged west
  not logged north
  same "$(past billing 'map(.id + " " + .result) | join(", ")')" "node-of-west succeeded, node-of-east failed"
  [[ $(past billing '.[0].period') == *T00:00:00+0[12]:00 ]]
  rm -r root/usr/share/zoneinfo
  run -78 "${POD[@]}"
  has "$output" tzdata
}

@test "container: one init container migrates, and none ends before it has" {
  pod initContainers one command /out/log one until=/out/done
  start one "${POD[@]}"
  eventually logged one
  same "$(look schema '.holders[0] | [.id, .pid, .user] | join(" ")')" "one 1 54321"
  not nsenter --target "$(first_process "$one")" --mount touch "$PWD/root/file"
  pod initContainers two command /out/log two for=0
  start two "${POD[@]}"
  eventually queued schema 2
  touch root/out/done
  ends "$one" 0
  ends "$two" 0
  not logged two
  no_tickets schema
}

is_ready() {
  pod readinessProbe "$1" probe
  "${POD[@]}" && return
  same $? 76
  return 1
}

lead() {
  pod readinessProbe "$1" command /out/log "$@"
  start "$1" "${POD[@]}"
}

@test "container: only the leader is ready, and TERM passes the lead on" {
  lead one
  eventually is_ready one
  lead two
  eventually queued scheduler 2
  not is_ready two
  kill -TERM "$(first_process "$one")"
  ends "$one" 143
  same "$(look scheduler '[.holders[], .waiters[] | .id] | join(" ")')" two
  eventually is_ready two
  not is_ready one
  eventually logged two
  kill -TERM "$(first_process "$two")"
  ends "$two" 143
  took_turns one two
}

@test "container: after KILL at the end of the grace period, the lock stays for the session timeout" {
  echo session-timeout = 6s >>root/run/zklock/config
  lead one deaf brood
  eventually logged one
  lead two for=0.1
  eventually queued scheduler 2
  kill -TERM "$(first_process "$one")"
  eventually not is_ready one
  kill -KILL "$(first_process "$one")"
  eventually not alive "$one"
  same "$(look scheduler '.holders[0].id')" one
  ends "$two" 0
  took_turns one two
}
