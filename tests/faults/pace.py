"""Measures how long the clients are kept waiting by anything other than the fault itself.

The second guarantee holds for servers that answer promptly, and on a busy machine they do not always.
"""

import asyncio
import time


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
    def __init__(self, prompt):
        self.prompt = prompt
        self._delays = []
        self._outages = []

    def waited(self, since):
        if (now := time.monotonic()) - since > self.prompt:
            self._delays.append((since, now))

    def outage(self, since, length):
        self._outages.append((since, since + length))

    async def watch_own_process(self):
        """The relays run here, and cannot time a request that they have not yet read."""
        while True:
            due = time.monotonic() + self.prompt
            await asyncio.sleep(self.prompt)
            self.waited(due)

    def delay(self, start, end):
        return covered(self._delays + self._outages, start, end) - covered(self._outages, start, end)
