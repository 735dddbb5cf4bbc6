"""Runs faults against the enclosing three-server sandbox, while every kind of lock is in use.

main.py each          every fault once
main.py COUNT SEED    so many, drawn at random

It fails on an overlap, a stuck queue, a ticket left behind, or a loss that neither the fault nor slow servers excuse.
"""

import asyncio
import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter

from cluster import Cluster, Stuck, eventually
from faults import ANYBODY, BRIEF, NAMES, NOBODY, Faults
from fleet import Fleet
from kinds import ACQUIRED, violations

ROUND = 25
# Session timeouts. An election, or a wait for a busy processor, takes as long whatever T is, so only in a long
# session is it sure to be brief. A fault that must outlast the session is over sooner in a short one.
SHORT, LONG = 6, 18


def judge_losses(fleet, name, began, excused):
    """Fails unless the fault or slow answers excuse each. Returns how many there were, and how many for slowness."""
    losses, fleet.losses = fleet.losses, []
    needless = [(call, heard) for call, heard in losses if excused not in (ANYBODY, call)]
    for call, heard in needless:
        # The loss of an acquired lock is heard of only at its release.
        delay = fleet.pace.delay(call.client, (began if call.kind in ACQUIRED else heard) - fleet.timeout, heard)
        story = f"{name} at {began:.3f} and {delay:.2f} s of delays cost {call.tag} its lock:\n{''.join(call.said)}"
        assert delay > fleet.pace.spare(call.client), story
        print(story, end="")
    return len(losses), len(needless)


async def inflict(name, faults):
    fleet, pace, timeout = faults.fleet, faults.fleet.pace, faults.timeout
    began = time.monotonic()
    judge_losses(fleet, "no fault", began, NOBODY)
    excused = await getattr(faults, name)()
    await faults.cluster.whole()
    await faults.cluster.writable()
    # Whatever an outage does to a lease shows within T of its start, or soon after its end.
    await asyncio.sleep(max(timeout / 3, max(began, pace.last_outage) + 0.85 * timeout - time.monotonic()))
    await fleet.take_turns()
    losses, needless = judge_losses(fleet, name, began, excused)
    return Counter(faults=1, harmless=int(excused == NOBODY and not needless), delayed=int(bool(needless)),
                   losses=losses)


async def inflict_until_conclusive(name, faults):
    """Slow answers excuse a loss, and so prove nothing. In a short session a slow election is just a long fault."""

    async def calm():
        now = time.monotonic()
        return faults.fleet.pace.calm(now - faults.timeout, now)

    totals = Counter()
    for _ in range(5):
        result = await inflict(name, faults)
        allowed = "none" if result["harmless"] else "some"
        print(f"{name}: {result['losses']} locks or places lost, of {allowed} allowed", flush=True)
        totals += result
        if result["delayed"]:
            # A machine that never calms down may still be quick enough.
            with contextlib.suppress(Stuck):
                await eventually(calm, "prompt answers", patience=45)
        elif result["harmless"] or faults.timeout == SHORT:
            return totals
    raise Stuck(f"the servers were too slow in five tries of {name}; is the machine overloaded?")


async def play_round(cluster, timeout, names, chance):
    root = f"/round-{time.time_ns()}"
    fleet = Fleet(cluster, root, timeout)
    watcher = asyncio.create_task(fleet.pace.watch_own_process())
    totals = Counter()
    try:
        await fleet.start()
        for name in names:
            totals += await inflict_until_conclusive(name, Faults(cluster, fleet, chance))
        await fleet.end()
    except Stuck:
        for call in fleet.calls:
            print(call.tag, *call.said[-1:], end="")
        raise
    finally:
        fleet.abort()
        watcher.cancel()

    async def no_tickets():
        # On a thread, as the ensemble needs this one for its relays.
        status = await asyncio.to_thread(subprocess.check_output, ["zklock", "status", "--json", "--root", root])
        return not any(lock["holders"] for lock in json.loads(status)["locks"])

    await eventually(no_tickets, "the last ticket to go")
    found = await asyncio.to_thread(violations)
    assert not found, "\n".join(found)
    return totals + Counter(commands=fleet.starts.total())


def plan_rounds(count, chance):
    if count == "each":
        return [(SHORT, [name for name in NAMES if name not in BRIEF]), (LONG, BRIEF)]
    names = chance.choices(NAMES, k=int(count))
    return [(SHORT, names[first:first + ROUND]) for first in range(0, len(names), ROUND)]


async def main(count, seed="1"):
    # The calls are in sessions of their own, so they must be ended from here.
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, asyncio.current_task().cancel)
    chance = random.Random(int(seed))
    cluster = Cluster()
    await cluster.rewire()
    totals = Counter()
    for timeout, names in plan_rounds(count, chance):
        # Left in place after a failure, for a look at the logs.
        directory = tempfile.mkdtemp(prefix="zklock-faults.")
        os.chdir(directory)
        totals += await play_round(cluster, timeout, names, chance)
        os.chdir("/")
        shutil.rmtree(directory)
    print("total: {faults} faults, {harmless} of them brief, {commands} commands, {losses} losses, "
          "{delayed} faults repeated for slow answers".format_map(totals))


if __name__ == "__main__":
    status = 0
    try:
        asyncio.new_event_loop().run_until_complete(main(*sys.argv[1:]))
    except (AssertionError, Stuck, asyncio.CancelledError) as failure:
        print(f"FAILED, with logs in {os.getcwd()}: {failure}")
        status = 1
    # Tearing down the relays' open connections one by one would bury the result in warnings.
    sys.stdout.flush()
    os._exit(status)
