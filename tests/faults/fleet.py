"""Hosts that call zklock again and again for every kind of lock, each kind through its own relays."""

import asyncio
import functools
import itertools
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from cluster import eventually
from kinds import ACQUIRED, CLIENTS, FAR, HARDENED, KINDS, LASTING, command_for
from pace import Pace
from relay import Relay

LOSS = re.compile(r"lost (lock|the leadership)|session has expired|had lost it already|cannot run a step")
PASSED_OVER = re.compile(r"a later period has run ahead .* --period (\S+)")
DOUBT = re.compile(r"cannot run 'period': (\S+) was lost as it started a run")


@functools.cache
def hardening():
    words = ["unshare", "--mount", "sh", "-c", 'mount -t proc -o hidepid=invisible proc /proc && exec "$@"', "sh",
             "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    if subprocess.run([*words, "true"], stderr=subprocess.DEVNULL).returncode == 0:
        return words
    assert not os.environ.get("CI"), "no host can be hardened, and CI must leave nothing out"
    print("no host is hardened: that needs root, and the right to mount /proc")
    return []


@dataclass(eq=False)
class Call:
    kind: str
    host: int
    tag: str
    process: asyncio.subprocess.Process
    holds: bool = False
    has_held: bool = False
    killed: bool = False
    keeper_killed: bool = False
    server: int = 0
    said: list = field(default_factory=list)

    @property
    def client(self):
        return self.host, self.kind

    def may_end_with(self, status):
        """69 is judged later, as a loss is. So is a start that is in doubt."""
        said = "".join(self.said)
        if self.kind in LASTING and status == 76:
            return self.keeper_killed
        if status == 75 and DOUBT.search(said):
            return True
        # Periods are so short here that a slow connect can outlast one.
        if passed_over := PASSED_OVER.search(said):
            return status == 75 and passed_over[1] not in Path("periods").read_text()
        if status == 75:
            return {"supersede": "superseded" in said, "period": "period has ended" in said}.get(self.kind, False)
        return {0: True, 69: True, 76: bool(LOSS.search(said)), -signal.SIGKILL: self.killed}.get(status, False)

    def keeper(self):
        pid = self.process.pid
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])


class Fleet:
    """Works in the current directory, which must be empty."""

    def __init__(self, cluster, root, timeout):
        self.cluster = cluster
        self.timeout = timeout
        self.pace = Pace(timeout)
        self.environment = {**os.environ, "ZKLOCK_ROOT": root, "ZKLOCK_SESSION_TIMEOUT": str(timeout)}
        self.calls = set()
        self.starts = Counter()
        self.losses = []
        self._by_tag = {}
        self._relays = {}
        self._workers = []
        self._ending = False

    async def start(self):
        os.umask(0)
        os.chmod(".", 0o777)
        os.mkdir("bin")
        for program in ("zklock", "probe"):
            shutil.copy(shutil.which(program), "bin")
        self.environment["PATH"] = f"{os.getcwd()}/bin:{os.environ['PATH']}"
        for client in CLIENTS:
            waited = functools.partial(self.pace.waited, client)
            self._relays[client] = {node: await Relay(port, waited=waited).start()
                                    for node, port in self.cluster.ports.items()}
            self._workers.append(asyncio.create_task(self._work(*client)))
        for relay in self.relays(FAR):
            relay.delay(self.pace.far)
        await self._await_starts(Counter())

    def relays(self, *hosts):
        return [relay for client in CLIENTS if client[0] in hosts for relay in self._relays[client].values()]

    async def spawn(self, host, kind, *command):
        """On that host, and through the relays of that kind of lock."""
        servers = ",".join(f"127.0.0.1:{relay.port}" for relay in self._relays[host, kind].values())
        return await asyncio.create_subprocess_exec(
            *(hardening() if host == HARDENED else []), *command, stderr=asyncio.subprocess.PIPE,
            start_new_session=True, env={**self.environment, "ZKLOCK_SERVERS": servers})

    async def _work(self, host, kind):
        successes = 0
        for number in itertools.takewhile(lambda _: not self._ending, itertools.count()):
            tag = f"{'reader' if kind == 'shared' and host else kind}-{host}-{number}"
            process = await self.spawn(host, kind, *command_for(kind, host, tag, successes, self.timeout))
            call = Call(kind, host, tag, process)
            self.calls.add(call)
            self._by_tag[tag] = call
            while line := await process.stderr.readline():
                self._hear(call, line.decode())
            status = await process.wait()
            self.calls.remove(call)
            if not call.may_end_with(status):
                raise AssertionError(f"{tag} exited with {status}:\n{''.join(call.said)}")
            if status == 69:
                self.losses.append((call, time.monotonic()))
            successes += status == 0
            await asyncio.sleep(1 if status or (kind == "period" and not call.has_held) else 0)

    def _hear(self, call, line):
        call.said.append(f"{time.monotonic():.3f} {line}")
        if port := re.search(r"connected to [\d.]+:(\d+)", line):
            call.server = next(node for node, relay in self._relays[call.client].items() if relay.port == int(port[1]))
        if re.search(r"(holding|leading) '", line):
            call.holds = call.has_held = True
            self.starts[call.kind] += 1
        if LOSS.search(line):
            call.holds = False
            self.losses.append((call, time.monotonic()))
        # A fault can come between a start and its confirmation. It must then be one that may cost that call its lock.
        if doubted := DOUBT.search(line):
            self.losses.append((self._by_tag[doubted[1]], time.monotonic()))

    def holders(self):
        return sorted((call for call in self.calls if call.holds and call.kind not in ACQUIRED),
                      key=lambda call: call.tag)

    def _finish_holders(self):
        for call in self.calls:
            if call.holds:
                Path(f"{call.tag}.stop").touch()
                call.holds = False

    async def _await_starts(self, before):
        async def all_moved():
            for worker in self._workers:
                if worker.done():
                    worker.result()
            return all(self.starts[kind] > before[kind] for kind in KINDS)

        await eventually(all_moved, "every queue to move")

    async def take_turns(self):
        before = self.starts.copy()
        acquired = {call for call in self.calls if call.holds and call.kind in ACQUIRED}

        async def released():
            return not acquired & self.calls

        self._finish_holders()
        await self._await_starts(before)
        # Only its release tells of the loss of such a lock, which must not be blamed on the next fault.
        await eventually(released, "the acquired locks to be released")

    async def end(self):
        async def all_gone():
            self._finish_holders()
            return all(worker.done() for worker in self._workers)

        self._ending = True
        await eventually(all_gone, "the queues to empty")
        await asyncio.gather(*self._workers)

    def abort(self):
        self._ending = True
        for call in self.calls:
            if call.process.returncode is None:
                call.killed = True
                call.process.kill()
