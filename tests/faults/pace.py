"""Measures how long each client is kept waiting by anything other than the fault itself.

The second guarantee holds for servers that answer promptly, and on a busy machine they do not always.
"""

import asyncio
import time
from collections import defaultdict

from kinds import FAR

EVERYBODY = "everybody"
ROUND_TRIPS = 13


def covered(spans, start, end):
    """How much of the time from start to end lies in at least one of the spans."""
    total = 0
    for first, last in sorted(spans):
        first, last = max(first, start), min(last, end)
        if first < last:
            total += last - first
            start = last
    return total


class Pace:
    def __init__(self, timeout):
        self.timeout = timeout
        # The time in which a server answers, and the round trip of the far host.
        self.prompt, self.far = timeout / 200, timeout / 400
        self.last_outage = 0
        self._delays = defaultdict(list)
        self._outages = []

    def spare(self, client):
        """What the guarantee's rule leaves over after an outage of T/3."""
        return self.timeout / 15 - (ROUND_TRIPS * self.far if client[0] == FAR else 0)

    def waited(self, client, since):
        if (now := time.monotonic()) - since > self.prompt:
            self._delays[client].append((since, now))

    def outage(self, since, length):
        self.last_outage = since
        self._outages.append((since, since + length))

    async def watch_own_process(self):
        """The relays run here, and cannot time a request that they have not yet read."""
        while True:
            due = time.monotonic() + self.prompt
            await asyncio.sleep(self.prompt)
            self.waited(EVERYBODY, due)

    def delay(self, client, start, end):
        delays = self._delays[client] + self._delays[EVERYBODY]
        return covered(delays + self._outages, start, end) - covered(self._outages, start, end)

    def calm(self, start, end):
        return all(self.delay(client, start, end) < self.spare(client) for client in list(self._delays))
