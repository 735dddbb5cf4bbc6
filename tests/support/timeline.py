"""Reads the log that probes write, and tells who was alive when.

As a program: timeline.py LOG [LIMIT]. It prints the tags in order of starting, and fails if there are none, more than
LIMIT were alive at once, two had one slot, or (with a limit of 1) a token did not rise.
"""

import sys
from dataclasses import dataclass


@dataclass
class Span:
    tag: str
    token: int
    slot: str
    first: float
    last: float


def read_spans(path):
    spans = {}
    with open(path) as log:
        for line in log:
            if not line.endswith("\n"):
                continue
            stamp, tag, token, slot = line.split()
            time = float(stamp)
            span = spans.setdefault((tag, token), Span(tag, int(token) if token != "-" else 0, slot, time, time))
            span.first, span.last = min(span.first, time), max(span.last, time)
    return sorted(spans.values(), key=lambda span: span.first)


def violations(spans, limit=1):
    """A tag that starts with "reader" may overlap others of its kind."""
    found, alive, highest = [], [], 0
    for span in spans:
        alive = [other for other in alive if other.last >= span.first]
        reads = span.tag.startswith("reader")
        rivals = [other for other in alive if not (reads and other.tag.startswith("reader"))]
        if len(rivals) >= limit:
            found.append(f"{span} overlaps {rivals}")
        if span.slot != "-" and any(other.slot == span.slot for other in alive):
            found.append(f"{span} has a slot that is in use")
        if limit == 1 and span.token < highest:
            found.append(f"{span} has a token below {highest}")
        if not reads:
            highest = max(highest, span.token)
        alive.append(span)
    return found


if __name__ == "__main__":
    all_spans = read_spans(sys.argv[1])
    assert all_spans, "no probe has logged"
    print(*(span.tag for span in all_spans))
    sys.exit("\n".join(violations(all_spans, int(sys.argv[2]) if sys.argv[2:] else 1)) or None)
