"""The faults. Each returns whom it may cost a lock or a place: nobody, one call, or anybody."""

import asyncio
import os
import signal
import time
from pathlib import Path

from cluster import NODES, eventually
from kinds import HARDENED, HOSTS, LASTING, NEAR

NOBODY, ANYBODY = "nobody", "anybody"


class Faults:
    def __init__(self, cluster, fleet, random):
        self.cluster = cluster
        self.fleet = fleet
        self.random = random
        self.timeout = fleet.timeout

    def _brief(self):
        return self.random.uniform(0.2, 0.31) * self.timeout

    def _long(self):
        return self.random.uniform(1.3, 1.7) * self.timeout

    async def _cut(self, relays, seconds, reset=False):
        self.fleet.pace.outage(time.monotonic(), seconds)
        for relay in relays:
            relay.silence()
            if reset:
                relay.reset()
        await asyncio.sleep(seconds)
        for relay in relays:
            relay.heal()

    def _victim(self):
        return self.random.choice(self.fleet.holders())

    def _victims_relays(self):
        return self.fleet.relays(self._victim().host)

    async def _busiest_follower(self):
        followers = sorted(set(NODES) - {await self.cluster.whole()})
        return max(followers, key=[call.server for call in self.fleet.holders()].count)

    async def _judged_by_length(self, outage):
        """How long an election takes is up to the servers, so it is measured: until a new client has written."""
        began = time.monotonic()
        await outage
        await self.cluster.writable()
        length = time.monotonic() - began
        self.fleet.pace.outage(began, length)
        print(f"  an outage of {length:.1f} s")
        return NOBODY if length < self.timeout / 3 else ANYBODY

    async def client_cut_briefly(self):
        await self._cut(self._victims_relays(), self._brief())
        return NOBODY

    async def client_cut(self):
        await self._cut(self._victims_relays(), self._long())
        return ANYBODY

    async def big_tree_cut(self):
        """On the hardened host. The tree has a file locked for as long as any of it lives."""
        lock = ["zklock", "-n", "crowd", "--kill-after", "0.2", "--", "flock"]
        log = Path(f"crowd-{time.time_ns()}.log")
        holder = await self.fleet.spawn(HARDENED, "exclusive", *lock, "alive", "probe", log, "crowd", "deaf", "hidden",
                                        "idle=1200")

        async def grown():
            return log.exists()

        await eventually(grown, "the big tree to grow")
        successor = await self.fleet.spawn(NEAR, "exclusive", *lock, "--nonblock", "alive", "true")
        await self._cut(self.fleet.relays(HARDENED), self._long())

        async def both_ended():
            return None not in (holder.returncode, successor.returncode)

        await eventually(both_ended, "the lock of the big tree to move")
        statuses = holder.returncode, successor.returncode
        assert statuses == (76, 0), f"the big tree and its successor ended with {statuses}"
        return ANYBODY

    async def client_reset(self):
        for relay in self._victims_relays():
            relay.reset()
        return NOBODY

    async def replies_dropped(self):
        relays = self.fleet.relays(*HOSTS)
        for operation in ("create", "multi", "close"):
            for relay in relays:
                relay.lose("reply", operation)
            await self.fleet.take_turns()
        await self._cut(relays, 0)
        return NOBODY

    async def follower_cut_briefly(self):
        await self._cut(self.cluster.links_of(await self._busiest_follower()), self._brief())
        return NOBODY

    async def follower_cut(self):
        """It goes on answering reads, while the leader expires its sessions."""
        await self._cut(self.cluster.links_of(await self._busiest_follower()), self._long())
        return ANYBODY

    async def leader_isolated(self):
        """The followers notice at once and elect another, while it goes on answering reads and syncs."""
        await self._cut(self.cluster.links_of(await self.cluster.whole()), self._long(), reset=True)
        return ANYBODY

    async def leader_killed(self):
        return await self._restart(await self.cluster.whole())

    async def _restart(self, node):
        verdict = await self._judged_by_length(self.cluster.stop(node))
        await self.cluster.start(node)
        await self.cluster.whole()
        return verdict

    async def rolling_restart(self):
        verdicts = [await self._restart(node) for node in NODES]
        return ANYBODY if ANYBODY in verdicts else NOBODY

    async def quorum_lost_briefly(self):
        await self._cut(self.cluster.links_of(*NODES), self._brief())
        return NOBODY

    async def quorum_lost(self):
        nodes = self.random.sample(NODES, 2)
        await self.cluster.stop(*nodes)
        await asyncio.sleep(self.timeout)
        await self.cluster.start(*nodes)
        return ANYBODY

    async def front_killed(self):
        victim = self._victim()
        victim.killed = True
        self.random.choice((os.kill, os.killpg))(victim.process.pid, signal.SIGKILL)
        return victim

    async def keeper_killed(self):
        victim = self._victim()
        victim.keeper_killed = True
        os.kill(victim.keeper(), signal.SIGKILL)
        return victim

    async def both_killed(self):
        """The descendants of the command live on, and only the next leader's fence ends them."""
        victim = next(call for call in self.fleet.holders() if call.kind == "fenced")
        victim.killed, victim.holds = True, False
        keeper = victim.keeper()
        os.kill(victim.process.pid, signal.SIGSTOP)
        for pid in (keeper, victim.process.pid):
            os.kill(pid, signal.SIGKILL)
        return victim

    async def zklock_stopped(self):
        victim = self.random.choice([call for call in self.fleet.holders() if call.kind not in LASTING])
        starts = self.fleet.starts[victim.kind]
        for pid in (victim.keeper(), victim.process.pid):
            os.kill(pid, signal.SIGSTOP)

        async def given_up():
            return not victim.holds or self.fleet.starts[victim.kind] > starts

        await eventually(given_up, "a stopped zklock to give its lock up")
        return victim


NAMES = [name for name in vars(Faults) if not name.startswith("_")]
# Those that must cost nobody anything. A cut is not first, because new leases would outlast a longer one.
BRIEF = ["client_reset", "client_cut_briefly", "replies_dropped", "follower_cut_briefly", "leader_killed",
         "rolling_restart", "quorum_lost_briefly"]
