"""The measurements. Times are in milliseconds."""

import itertools
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kazoo.client import KazooClient

from tools import SERVERS, Tool, wait_for

Samples = dict[str, list[float]]
Process = subprocess.Popen[bytes]
fresh_names = (f"lock{number}" for number in itertools.count())


def timed(words: list[str]) -> float:
    program, environment = shutil.which(words[0]) or words[0], dict(os.environ)
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    began = time.monotonic()
    pid = os.posix_spawn(program, words, environment, file_actions=silence)
    if os.waitpid(pid, 0)[1] != 0:
        raise RuntimeError(f"{words} failed")
    return (time.monotonic() - began) * 1000


def uncontended(tools: list[Tool], rounds: int) -> Samples:
    """In a new order each round, as a run is slower after a heavy one."""
    samples: Samples = {tool.name: [] for tool in tools}
    chance = random.Random(1)
    for _ in range(rounds):
        for tool in chance.sample(tools, len(tools)):
            samples[tool.name].append(timed([*tool.words("alone"), "true"]))
    return samples


def await_quiet() -> None:
    """Until all that was started has settled down to waiting."""
    def idle_ticks() -> int:
        return int(Path("/proc/stat").read_text().split()[4])

    def quiet() -> bool:
        before = idle_ticks()
        time.sleep(0.3)
        return idle_ticks() - before >= 0.3 * 0.6 * os.sysconf("SC_CLK_TCK") * (os.cpu_count() or 1)

    wait_for(quiet, "the machine to be idle")


@contextmanager
def queue(tool: Tool, waiters: int) -> Iterator[tuple[Process, int, Iterator[float]]]:
    """Yields a holder, its command's pid, and the times at which the waiters' commands come to start."""
    name = next(fresh_names)
    read, write = os.pipe()
    with open(read) as output:
        def start(*command: str) -> Process:
            return subprocess.Popen([*tool.words(name), *command], stdout=write, stderr=subprocess.DEVNULL)

        holder = start("sh", "-c", "trap 'exit 0' TERM; echo $$; sleep 300 & trap \"kill $!\" EXIT; wait")
        command = int(output.readline())
        others = [start("stamp") for _ in range(waiters)]
        os.close(write)
        wait_for(lambda: tool.queued is None or tool.queued(name) == waiters + 1, f"the queue of {tool.name}")
        await_quiet()
        yield holder, command, (float(output.readline()) for _ in others)
        # It is still there if it was not told to finish, even where its wrapper was killed.
        if Path(f"/proc/{command}").exists() and b"trap" in Path(f"/proc/{command}/cmdline").read_bytes():
            os.kill(command, signal.SIGTERM)
        for process in [holder, *others]:
            process.wait()


def hand_offs(tool: Tool, waiters: int, age: float = 0) -> list[float]:
    with queue(tool, waiters) as (_, command, starts):
        time.sleep(age)
        os.kill(command, signal.SIGTERM)
        # Read afterwards, so as not to wake at each line; a pipe holds them all.
        time.sleep(waiters * 0.005)
        return [(later - earlier) * 1000 for earlier, later in itertools.pairwise(starts)]


def after_kill(tool: Tool) -> float:
    with queue(tool, 1) as (holder, _, starts):
        began = time.monotonic()
        holder.kill()
        return (next(starts) - began) * 1000


def memory(tool: Tool) -> tuple[float, float]:
    """The wrapper's processes while it holds, in MiB: their PSS together, and the largest peak RSS."""
    def mebibytes(pid: int, file: str, field: str) -> float:
        return int(re.findall(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[0]) / 1024

    with queue(tool, 0) as (holder, command, _):
        parent = int(Path(f"/proc/{command}/stat").read_text().split()[3])
        pids = {holder.pid, parent}
        return (sum(mebibytes(pid, "smaps_rollup", "Pss") for pid in pids),
                max(mebibytes(pid, "status", "VmHWM") for pid in pids))


def server_counters() -> tuple[int, int]:
    """Requests received, and transactions."""
    host, port = SERVERS.split(":")
    with socket.create_connection((host, int(port))) as server:
        server.sendall(b"srvr")
        answer = server.makefile().read()
    return int(re.findall(r"Received: (\d+)", answer)[0]), int(re.findall(r"Zxid: (\w+)", answer)[0], 16)


def work_of_run(words: list[str]) -> tuple[int, int]:
    before = server_counters()
    timed(words)
    after = server_counters()
    # Asking counts as a request.
    return after[0] - before[0] - 1, after[1] - before[1]


def idle_load(tool: Tool, waiters: int, timeout: float) -> tuple[float, float]:
    """Requests and transactions in each session timeout, from one holder and its waiters."""
    with queue(tool, waiters):
        time.sleep(timeout)
        before = server_counters()
        time.sleep(2 * timeout)
        after = server_counters()
    return (after[0] - before[0] - 1) / 2, (after[1] - before[1]) / 2


def status_of_many(client: KazooClient, count: int) -> list[float]:
    data = b'{"version":1,"id":"web1","host":"web1","pid":812,"user":"deploy","program":"backup"}'
    for first in range(0, count, 500):
        transaction = client.transaction()
        client.ensure_path("/many/locks")
        for number in range(first, first + 500):
            transaction.create(f"/many/locks/job{number}")
            transaction.create(f"/many/locks/job{number}/_c_zkl.1.x-lock-", data, ephemeral=True, sequence=True)
        transaction.commit()
    words = ["zklock", "status", "--root", "/many"]
    if len(subprocess.check_output(words).splitlines()) != count + 1:
        raise RuntimeError("status does not show every lock")
    # The first runs warm the server up.
    return [timed(words) for _ in range(15)][5:]


def many_records(client: KazooClient, count: int) -> Samples:
    """Names that have each had one run with a key."""
    root = ["--root", "/recorded"]
    samples: Samples = {"status": [], "forget --older-than": []}
    for _ in range(3):
        timed(["zklock", *root, "-n", "job", "--once", "key", "--", "true"])
        data = client.get("/recorded/state/runs/job")[0]
        for reply in [client.create_async(f"/recorded/state/runs/job{number}", data) for number in range(count - 1)]:
            reply.get()
        samples["status"] += [timed(["zklock", "status", *root]) for _ in range(3)]
        samples["forget --older-than"].append(timed(["zklock", "forget", "-q", "--older-than", "0", *root]))
        if client.get_children("/recorded/state/runs"):
            raise RuntimeError("forget has left names")
    return samples
