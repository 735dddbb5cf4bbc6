"""The lock commands under comparison, and the servers that the enclosing sandbox does not provide."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kazoo.client import KazooClient

from distance import at_distance

SERVERS = os.environ["ZKLOCK_SERVERS"]
DIRECTORY = Path(os.environ["ZKLOCK_SANDBOX"])


@dataclass(frozen=True)
class Tool:
    name: str
    # The words before the command, for a lock's name.
    words: Callable[[str], list[str]]
    # How many hold that lock or wait for it, where the server can tell.
    queued: Callable[[str], int] | None = None
    # Its server's, where that is among its words.
    address: str = ""


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.05)


def free_addresses(count: int) -> list[str]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]
    for each in sockets:
        each.close()
    return addresses


@contextmanager
def serving(server: list[str], tool: Tool) -> Iterator[Tool]:
    with subprocess.Popen(server, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            trial = [*tool.words("trial"), "true"]
            wait_for(lambda: subprocess.run(trial, capture_output=True).returncode == 0, server[0])
            yield tool
        finally:
            process.kill()


def etcd(stack: ExitStack) -> Tool:
    clients, peers = (f"http://{address}" for address in free_addresses(2))
    server = ["etcd", f"--data-dir={DIRECTORY}/etcd", f"--listen-client-urls={clients}",
              f"--advertise-client-urls={clients}", f"--listen-peer-urls={peers}",
              f"--initial-advertise-peer-urls={peers}", f"--initial-cluster=default={peers}"]
    client = ["etcdctl", f"--endpoints={clients}"]

    def queued(name: str) -> int:
        return len(subprocess.check_output([*client, "get", "--prefix", "--keys-only", f"{name}/"]).split())

    tool = Tool("etcdctl", lambda name: [*client, "lock", name, "--"], queued, clients.removeprefix("http://"))
    return stack.enter_context(serving(server, tool))


def consul(stack: ExitStack) -> Tool:
    addresses = free_addresses(3)
    http, gossip, raft = (address.split(":")[1] for address in addresses)
    server = ["consul", "agent", "-server", "-bootstrap", f"-data-dir={DIRECTORY}/consul", "-bind=127.0.0.1",
              f"-http-port={http}", f"-serf-lan-port={gossip}", f"-server-port={raft}", "-serf-wan-port=-1",
              "-dns-port=-1", "-hcl=disable_update_check=true", "-hcl=ports { grpc = -1 }"]
    tool = Tool("consul", lambda name: ["consul", "lock", f"-http-addr={addresses[0]}", "-shell=false", name])
    return stack.enter_context(serving(server, tool))


def children(client: KazooClient, path: str) -> int:
    stat = client.exists(path)
    return int(stat.numChildren) if stat else 0


def zklock(client: KazooClient, *options: str) -> Tool:
    return Tool("zklock", lambda name: ["zklock", "-z", SERVERS, *options, "-n", name, "--"],
                lambda name: children(client, f"/zklock/locks/{name}"), SERVERS)


def distant(tool: Tool, stack: ExitStack, round_trip: float) -> Tool:
    proxy = stack.enter_context(at_distance(tool.address, round_trip))
    return Tool(tool.name, lambda name: [word.replace(tool.address, proxy) for word in tool.words(name)])


def recorded(name: str, key: Callable[[], str]) -> Tool:
    return Tool(name, lambda _: ["zklock", "-z", SERVERS, "--once", key(), "-n", name, "--"], address=SERVERS)


def static() -> Tool:
    return Tool("zklock-static", lambda name: ["zklock-static", "-z", SERVERS, "-n", name, "--"])


def floor(client: KazooClient) -> Tool:
    client.ensure_path("/floor")
    return Tool("floor", lambda _: ["floor", SERVERS], address=SERVERS)


def rivals(client: KazooClient, stack: ExitStack) -> list[Tool]:
    wrapper = [sys.executable, str(Path(__file__).with_name("kazoo_lock.py")), SERVERS]
    kazoo = Tool("kazoo", lambda name: [*wrapper, f"/kazoo/{name}"], lambda name: children(client, f"/kazoo/{name}"))
    return [etcd(stack), *([consul(stack)] if shutil.which("consul") else []), kazoo]


FLOCK = Tool("flock", lambda name: ["flock", str(DIRECTORY / f"{name}.lock")])
