#!/usr/bin/env python3
"""Draw the rows that scoreboard.py --json saved: each case's speed-up against its size."""

from __future__ import annotations

import argparse
import json
import statistics
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from harness import Row

# Names stay text, and the same rows give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "ricci", "text.parse_math": False, "font.size": 9}


def draw(title: str, rows: list[Row]) -> Figure:
    points = [
        (1e3 * row.seconds[row.best_peer], row.speedup, row.case)
        for row in rows
        if row.best_peer and row.speedup
    ]
    times, speedups, _ = zip(*points, strict=True)
    mean = statistics.geometric_mean(speedups)
    figure = Figure(figsize=(4.4, 2.9), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", yscale="log", ylim=(min(0.5, 0.8 * min(speedups)), 1.4 * max(speedups))
    )
    axes.axhline(1, color="black", linewidth=0.8)
    axes.axhline(mean, color="tab:blue", linewidth=0.8, linestyle="--")
    axes.plot(times, speedups, "o", markersize=3.5, alpha=0.7, markeredgewidth=0)
    time, speedup, name = min(points, key=lambda point: point[1])
    side = "right" if time**2 > min(times) * max(times) else "left"
    axes.annotate(name, (time, speedup), (0, -10), textcoords="offset points", ha=side, size=7)
    axes.set_title(f"{title}: geomean {mean:.2f}x", loc="left")
    axes.set(xlabel="Time of the fastest peer, ms", ylabel="Ricci's speed over it")
    axes.yaxis.set_major_locator(LogLocator(base=2))
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if max(times) < 100 * min(times) else (1,))
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="a file that --json wrote")
    parser.add_argument("picture", type=Path, help="an .svg file, whose name is the title")
    args = parser.parse_args()
    rows = [Row(**row) for row in json.loads(args.rows.read_text(encoding="utf-8"))]
    with matplotlib.style.context(STYLE):
        figure = draw(args.picture.stem, rows)
        figure.savefig(args.picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
