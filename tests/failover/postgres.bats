#!/usr/bin/env bats
# The recipe for PostgreSQL, with a client for each server that tries to write throughout.
load ../bats/helpers
load hosts

export PATIENCE=90

setup() {
  build_hosts db
  umask 022
  install_script pg-role 'keeps_up()'
  tool systemctl '[ $1 = start ] || pg_ctlcluster --skip-systemctl-redirect 15 main stop || true
[ $1 = stop ] && exit
[ ! -e drop-in ] || $(sed -n s/^ExecStartPre=//p drop-in)
exec pg_ctlcluster --skip-systemctl-redirect 15 main start'
  for host in "${HOSTS[@]}"; do
    on "$host" sh -ec 'for each in /etc /var/lib /var/log /run; do
      mkdir -p $each/postgresql; mount -t tmpfs -o mode=755,uid=postgres tmpfs $each/postgresql; done'
    on "$host" pg_createcluster 15 main >/dev/null
    follow_recipe "$host" pg_conftool
  done
  follow_recipe db1 'CREATE ROLE'
  sql db1 'CREATE TABLE writes (host text, number int); GRANT ALL ON writes TO replicator'
  example docs/failover.md standby.signal >drop-in
  for host in db2 db3; do follow_recipe "$host" pg_basebackup; done
  for host in "${HOSTS[@]}"; do
    elect_on "$host"
    start "${host}_client" bash -c "$(declare -f write_to); write_to $host"
  done
  goes_on db1
}

elect_on() { stand_on "$1" db "--on-elect 'pg-role" setpriv --reuid=postgres --regid=postgres --init-groups env HOME=~postgres; }
# follow_recipe HOST MARK [PRIMARY]
follow_recipe() { on "$1" sh -ec "$(example docs/failover.md "$2" | sed "s/-h db1/-h ${3:-db1}/")"; }
sql() { on "$1" runuser -u postgres -- psql -XAtq -v ON_ERROR_STOP=1 -c "$2"; }

# Logs each write that is acknowledged: the host, its number, and when it was begun and acknowledged.
write_to() {
  local number began
  export PGPASSWORD=secret PGCONNECT_TIMEOUT=2 PGSSLMODE=disable
  for ((number = 1; ; number++)); do
    began=$EPOCHREALTIME
    timeout 3 /usr/lib/postgresql/15/bin/psql -Xq -h "$1" -U replicator postgres -c "INSERT INTO writes VALUES ('$1', $number)" \
      2>/dev/null && echo "$1 $number $began $EPOCHREALTIME" >>acknowledged
    sleep 0.05
  done
}

written() { grep -sc "^$1 " acknowledged || true; }
has_written() { (($(written "$1") + 0 >= $2)); }
goes_on() { eventually has_written "$1" $(($(written "$1") + 10)); }
stands() { shows db "any(.waiters[]; .id == \"$1\")" true; }

# only_primaries OLD NEW: no write to the old one was begun after one to the new one was acknowledged.
only_primaries() {
  goes_on "$2"
  same "$(cut -d' ' -f1 acknowledged | sort -u | xargs)" "$*"
  awk -v old="$1" '$1 == old { last = $3 } $1 != old && !first { first = $4 } END { exit !(last < first) }' acknowledged
  cut -d' ' -f4 acknowledged | report_gap
}

@test "postgres: a switchover loses no write, and the old primary comes back as a standby" {
  sh -ec "$(example docs/failover.md '--to db3')"
  same "$(sql db3 'SELECT pg_is_in_recovery()')" f
  # Not by the unit, whose drop-in would make it a standby in any case.
  on db1 pg_ctlcluster --skip-systemctl-redirect 15 main start
  eventually stands db1
  eventually stands db2
  only_primaries db1 db3
  sql db3 "SELECT number FROM writes WHERE host = 'db1'" >kept
  grep ^db1 acknowledged | cut -d' ' -f2 >promised
  not grep -vxFf kept promised
  [[ ! -e fenced ]]
}

@test "postgres: a standby that lags does not stand, and a frozen primary is fenced" {
  sql db2 'SELECT pg_wal_replay_pause()'
  sql db1 'CREATE TABLE ballast AS SELECT generate_series(1, 100000)'
  eventually shows db '.aside[0].id' db2
  refuses 76 "it is not standing (unhealthy" evict -n db --to db2
  eventually stands db3
  freeze db1
  eventually zklock check -q -n db --id db3
  goes_on db3
  # Whatever the fence has left of it wakes up. Its zklock would be too late to matter, and so stays away.
  pgrep --ns "$db1_keep" --nslist net 'zklock|zk-keeper' | xargs -r kill -KILL || true
  thaw
  only_primaries db1 db3
  same "$(cut -d' ' -f1 fenced)" db1
  ip link set db1 master switch
  on db1 systemctl start postgresql@15-main
  same "$(sql db1 'SELECT pg_is_in_recovery()')" t
  follow_recipe db1 pg_basebackup db3
  elect_on db1
}

@test "postgres: when nobody stands, the operator chooses" {
  for host in db2 db3; do
    kill "${!host}"
    ends "${!host}" 0
  done
  zklock evict -n db
  on db1 systemctl restart postgresql@15-main
  eventually shows db '[.holders[].id, .aside[].id] | tojson' '["db1"]'
  no_tickets db
  on db1 touch /run/postgresql/fit
  eventually zklock check -q -n db --id db1
  goes_on db1
}
