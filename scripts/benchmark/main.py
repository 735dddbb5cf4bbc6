"""Runs inside a sandbox. With one server it compares all the tools, and draws the chart to the path given; with
several, it compares zklock with the floor."""

import sys
from contextlib import ExitStack
from pathlib import Path

from kazoo.client import KazooClient

import measures
import tools
from measures import Samples
from report import draw_chart, print_table
from tools import FLOCK, SERVERS, Tool


def compare_hand_offs(contenders: list[Tool], waiters: int, rounds: int) -> Samples:
    samples: Samples = {tool.name: [] for tool in contenders}
    for _ in range(rounds):
        for tool in contenders:
            samples[tool.name] += measures.hand_offs(tool, waiters)
    print_table(f"Hand-off, start to start, with {waiters} waiters", samples)
    return samples


def compare_at_distance(contenders: list[Tool], stack: ExitStack, milliseconds: int) -> Samples:
    """Returns the times of those contenders."""
    scheduled = [tools.recorded("zklock --once", lambda: next(measures.fresh_names)),
                 tools.recorded("zklock, a skip", lambda: "done")]
    distant = [tools.distant(tool, stack, milliseconds / 1000) for tool in contenders + scheduled]
    samples = measures.uncontended(distant, 21 if milliseconds >= 100 else 51)
    print_table(f"An uncontended run of true, at a round trip of {milliseconds} ms", samples)
    return {tool.name: samples[tool.name] for tool in contenders}


def print_server_work(client: KazooClient) -> None:
    print(f"\nServer work{'requests':>28}{'transactions':>14}")
    words = ["zklock", "-n", next(measures.fresh_names), "--", "true"]
    quick = tools.zklock(client, "--session-timeout", "4s")
    rows: dict[str, tuple[float, float]] = {
        "a run on a new lock": measures.work_of_run(words), "a run": measures.work_of_run(words)}
    # Our own pings would be counted.
    client.stop()
    loads = [measures.idle_load(Tool(quick.name, quick.words), waiters, 4) for waiters in (0, 1, 11)]
    client.start()
    rows["a holder, in each T"] = loads[0]
    rows["the next waiter, in each T"] = (loads[1][0] - loads[0][0], loads[1][1] - loads[0][1])
    rows["another waiter, in each T"] = ((loads[2][0] - loads[1][0]) / 10, (loads[2][1] - loads[1][1]) / 10)
    for name, (requests, transactions) in rows.items():
        print(f"{name:28}{requests:11.0f}{transactions:14.0f}", flush=True)


def compare_all(client: KazooClient, stack: ExitStack, chart: Path) -> None:
    zklock, rivals = tools.zklock(client), tools.rivals(client, stack)
    new_lock = Tool("zklock on a new lock", lambda _: zklock.words(next(measures.fresh_names)))
    runs = measures.uncontended([tools.floor(client), zklock, tools.static(), new_lock, *rivals, FLOCK], 300)
    print_table("An uncontended run of true", runs)
    del runs[new_lock.name], runs[tools.static().name]

    far = {milliseconds: compare_at_distance([tools.floor(client), zklock, rivals[0]], stack, milliseconds)
           for milliseconds in (1, 20, 100)}

    hand_offs = compare_hand_offs([zklock, *rivals, FLOCK], 30, 5)
    compare_hand_offs([zklock, rivals[0], FLOCK], 300, 2)
    compare_hand_offs([zklock, FLOCK], 1000, 1)
    quick = tools.zklock(client, "--session-timeout", "4s")
    print_table("Hand-off among 30 waiters that have waited longer than T",
                {"zklock": [each for _ in range(3) for each in measures.hand_offs(quick, 30, age=5)]})

    kills = {"zklock": [measures.after_kill(zklock) for _ in range(20)]}
    kills |= {tool.name: [measures.after_kill(tool)] for tool in rivals}
    print_table("From KILL of the holder's wrapper to the next command", kills)

    print(f"\nMemory while holding{'PSS MiB':>19}{'peak RSS MiB':>14}")
    for tool in [zklock, *rivals]:
        print("{:28}{:11.1f}{:14.1f}".format(tool.name, *measures.memory(tool)))
    print_server_work(client)
    print_table("zklock status", {"10,000 held locks": measures.status_of_many(client, 10000)})
    print_table("10,000 names with a recorded run each", measures.many_records(client, 10000))
    draw_chart(chart, [
        {"One uncontended run": runs, "Hand-off among 30 waiters": hand_offs,
         "Next start after KILL of the wrapper": kills},
        {f"One run at a round trip of {milliseconds} ms": samples for milliseconds, samples in far.items()}])


def main() -> None:
    client = KazooClient(SERVERS)
    client.start()
    pair = [tools.floor(client), tools.zklock(client)]
    # Until the server's JIT compiler has done its work.
    measures.uncontended(pair, 3000)
    measures.hand_offs(pair[1], 300)
    with ExitStack() as stack:
        if "," in SERVERS:
            print_table("An uncontended run of true", measures.uncontended(pair, 500))
            compare_hand_offs(pair[1:], 30, 5)
        else:
            compare_all(client, stack, Path(sys.argv[1]))
    client.stop()


if __name__ == "__main__":
    main()
