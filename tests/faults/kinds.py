"""The hosts, the kinds of lock that they contend for, and what the commands' own logs show to have gone wrong.

A command runs until it is told to finish, so that whoever holds a lock when a fault begins is still there to be
killed in time, or needlessly.
"""

import json
from pathlib import Path

import timeline

# One host is T/400 away. One is hardened: its calls are an ordinary user's, under a /proc that hides their commands
# from them.
NEAR, FAR, HARDENED = HOSTS = range(3)
KINDS = ("exclusive", "shared", "slots", "pair", "once", "interval", "supersede", "steps", "election",
         "expiring", "lasting", "owner", "period", "fenced", "pipeline", "leftovers")
CLIENTS = [(host, kind) for host in HOSTS for kind in KINDS]
# These run no command, and hear of a loss only at their release.
ACQUIRED = ("steps", "owner")
# Their --persist is so long that no outage may cost them a hold.
LASTING = ("lasting", "owner")
STEPS = """token=$(zklock acquire -v -n steps --pid $$) || exit
until [ -e "$0.stop" ]; do sleep 0.1; done
zklock release -n steps --token "$token\""""
OWNER = """zklock acquire -v -n owner --owner "$1" --persist forever >token.$0 || exit
until [ -e "$0.stop" ]; do sleep 0.1; done
[ "$(zklock acquire -n owner --owner "$1" --persist forever)" = "$(cat token.$0)" ] || exit 1
zklock release -n owner --owner "$1\""""
# The call becomes one step, and has another beside it. Its hold is released by the host's next call.
PIPELINE = """owner=$0 last=$1 persist=$2 priority=$3
shift 3
zklock release -n pipeline --owner "$last" 2>/dev/null
touch "$last.stop"
zklock acquire -n pipeline --owner "$owner" --persist "$persist" --priority "$priority" >/dev/null || exit
(zklock -n pipeline --owner "$owner" --kill-after 0.1 "$@" 2>/dev/null &)
exec zklock -v -n pipeline --owner "$owner" --kill-after 1 "$@\""""
HOOK = 'echo "{0} $ZKLOCK_TOKEN" >>hooks; probe election.log {1} for=0.02'
# A command has a file locked for as long as any of it lives.
FENCE = """flock --nonblock "$ZKLOCK_PREVIOUS_ID.alive" true ||
  { touch "$ZKLOCK_PREVIOUS_ID.stop" && flock "$ZKLOCK_PREVIOUS_ID.alive" true; } || exit
echo "down $ZKLOCK_PREVIOUS_ID" >>terms"""
# For every other call, the first try of each term fails.
DEMOTE = """case $ZKLOCK_ID in *[02468]) mkdir "failed.$ZKLOCK_TOKEN" 2>/dev/null && exit 1 ;; esac
echo "down $ZKLOCK_ID" >>terms"""


def command_for(kind, host, tag, successes, timeout):
    probe = ["--", "probe", f"{kind}.log", tag, "deaf", "hidden", f"until={tag}.stop"]
    lock = ["zklock", "-v", "--kill-after", "1", "-n", kind]
    leader = ["zklock", "leader", *lock[1:]]
    if kind == "steps":
        return ["sh", "-c", STEPS, tag]
    if kind == "owner":
        return ["sh", "-c", OWNER, tag, f"host{host}"]
    if kind == "pipeline":
        stem, number = tag.rsplit("-", 1)
        return ["sh", "-c", PIPELINE, tag, f"{stem}-{int(number) - 1}", str(timeout), str(int(number) % 3), *probe]
    if kind == "election":
        return [*leader, "--on-elect", HOOK.format("up", tag), "--on-demote", HOOK.format("down", tag), *probe, "brood"]
    if kind == "fenced":
        return [*leader, "--id", tag, "--priority", str(host), "--fence", FENCE,
                "--on-elect", 'echo "up $ZKLOCK_ID" >>terms', "--on-demote", DEMOTE,
                "--", "flock", f"{tag}.alive", *probe[1:]]
    if kind == "pair":
        # The tokens of two different locks cannot be compared.
        names = ["-n", "left", "-n", "right"] if host % 2 else ["-n", "right", "-n", "left"]
        return ["zklock", "-v", *names, "--", "env", "-u", "ZKLOCK_TOKEN", *probe[1:]]
    options = {
        "exclusive": ["--leftovers", "kill", *probe, "brood"],
        "leftovers": ["--priority", str(int(tag.rsplit("-", 1)[1]) % 2), "--", "sh", "-c", '"$@" &', "sh", *probe[1:]],
        "shared": ["--shared" if tag.startswith("reader") else "--exclusive", *probe],
        "slots": ["--slots", "a,b", *probe],
        "once": ["--once", f"key{successes}", "--report", f"{tag}.key{successes}.report", *probe],
        "interval": ["--min-interval", "1ms", "--retry-failed", *probe],
        "supersede": ["--supersede", *probe] if host else probe,
        "expiring": ["--persist", str(timeout), "--slots", "a,b", *(["--slot", "a"] if host == 1 else []), *probe],
        "lasting": ["--persist", str(10 * timeout), *probe],
        "period": ["--every", "2s", "--id", tag,
                   "--", "sh", "-c", 'echo "$ZKLOCK_PERIOD" >>periods; exec "$@"', "sh", *probe[1:]],
    }
    return lock + options[kind]


def unfenced_terms():
    serving = None
    for event, candidate in map(str.split, Path("terms").read_text().splitlines()):
        if event == "up" and serving not in (None, candidate):
            yield f"{candidate} was elected, but {serving} had been neither demoted nor fenced"
        if event == "up" or candidate == serving:
            serving = candidate if event == "up" else None


def violations():
    """From the logs in the current directory."""
    found = list(unfenced_terms())
    for kind in set(KINDS) - set(ACQUIRED):
        found += timeline.violations(timeline.read_spans(f"{kind}.log"), 2 if kind in ("slots", "expiring") else 1)
    hooks = Path("hooks").read_text().splitlines()
    if hooks[1::2] != [line.replace("up", "down") for line in hooks[::2] if line.startswith("up")]:
        found.append(f"on-elect and on-demote do not alternate: {hooks}")
    periods = Path("periods").read_text().splitlines()
    if periods != sorted(set(periods)):
        found.append(f"a period has run twice, or after a later one: {periods}")
    reports = [(path.suffixes[0], json.loads(path.read_text() or "{}")) for path in Path().glob("*.report")]
    for key, report in reports:
        if report.get("recorded") and report["exit_status"] == 0:
            found += [f"{key} ran again after its success: {each}" for other, each in reports
                      if other == key and int(each.get("token") or 0) > int(report["token"])]
    return found
