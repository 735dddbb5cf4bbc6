"""Tables for the terminal, and the chart."""

import statistics
from pathlib import Path

from measures import Samples


def print_table(title: str, samples: Samples) -> None:
    """The ratios are to the first row."""
    print(f"\n{title}\n{'':28}{'median ms':>11}{'p99 ms':>11}{'ratio':>9}{'samples':>9}")
    base = statistics.median(next(iter(samples.values())))
    for name, times in samples.items():
        median, p99 = statistics.median(times), sorted(times)[int(len(times) * 0.99)]
        print(f"{name:28}{median:11.2f}{p99:11.2f}{median / base:9.2f}{len(times):9}", flush=True)


def panel(left: int, above: int, title: str, samples: Samples) -> list[str]:
    medians = sorted((statistics.median(times), name) for name, times in samples.items())
    shapes = [f'<text x="{left}" y="{above + 24}" font-weight="bold">{title}</text>']
    for row, (median, name) in enumerate(medians):
        top, length = above + 38 + 24 * row, max(1, round(150 * median / medians[-1][0]))
        label = f"{median / 1000:.0f} s" if median >= 1000 else f"{median:.1f} ms"
        colour = "#0b66c3" if name == "zklock" else "#a9b1ba"
        shapes += [f'<text x="{left}" y="{top + 13}">{name}</text>',
                   f'<rect x="{left + 56}" y="{top}" width="{length}" height="17" fill="{colour}"/>',
                   f'<text x="{left + 61 + length}" y="{top + 13}">{label}</text>']
    return shapes


def draw_chart(path: Path, rows: list[dict[str, Samples]]) -> None:
    width, height, shapes = 290 * max(map(len, rows)) + 10, 0, []
    for panels in rows:
        shapes += [shape for i, each in enumerate(panels.items()) for shape in panel(14 + 290 * i, height, *each)]
        height += 48 + 24 * max(map(len, panels.values()))
    path.write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        'font-size="13" fill="#1f2328">', '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"]))
