#!/usr/bin/env python3
"""Draws a chart from the JSON of `camlane bench --json`, or a timeline from a `--trace` file. Needs matplotlib."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib import pyplot  # type: ignore[import, unused-ignore]

COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]


def draw_bench(bench: dict[str, Any]) -> None:
    rows = [row for row in bench["kernels"] if (row["width"], row["height"]) == (1920, 1080)]
    if not rows:
        raise SystemExit("the file has no 1920x1080 rows")
    series = {"kernel_us": "camlane, GPU", "npp_us": "NPP", "cpu_us": "camlane, CPU", "opencv_us": "OpenCV, CPU"}
    _, axes = pyplot.subplots(figsize=(9, 1.5 + 0.28 * len(rows)), layout="constrained")
    for (key, label), color, marker in zip(series.items(), COLORS, "osD^"):
        points = [(row[key], place) for place, row in enumerate(rows) if key in row]
        if points:
            axes.scatter(*zip(*points), label=label, color=color, marker=marker, zorder=2)
    axes.set_yticks(range(len(rows)), [row["name"] for row in rows])
    axes.set(xscale="log", xlabel="microseconds per 1080p frame",
             title=f"{bench['gpu'] or 'No GPU'}; {bench['threads']} CPU threads")
    axes.invert_yaxis()
    axes.grid(color="#e4e4e4")
    axes.legend()


def draw_trace(trace: dict[str, Any], span_ms: float) -> None:
    events = trace["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    streams = sorted((track for track in names if names[track].startswith("stream ")), key=names.__getitem__)
    spans = [event for event in events if event["ph"] == "X" and event["tid"] in streams]
    if not spans:
        raise SystemExit("the trace has no work on a stream")
    start = sorted(span["ts"] for span in spans)[len(spans) // 2]
    cameras = sorted({span["args"]["camera"] for span in spans})
    _, axes = pyplot.subplots(figsize=(10, 1.2 + 0.4 * len(streams)), layout="constrained")
    for index, camera in enumerate(cameras):
        shown = [span for span in spans if span["args"]["camera"] == camera
                 and -span["dur"] < span["ts"] - start < 1000 * span_ms]
        axes.barh([streams.index(span["tid"]) for span in shown], [span["dur"] / 1000 for span in shown],
                  left=[(span["ts"] - start) / 1000 for span in shown], color=COLORS[index % len(COLORS)], label=camera)
    axes.set_yticks(range(len(streams)), [names[track] for track in streams])
    axes.set(xlim=(0, span_ms), xlabel="milliseconds")
    axes.invert_yaxis()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("picture", type=Path, help="a .png or .svg file to write")
    parser.add_argument("--ms", type=float, default=2, help="how much of a trace's middle to show")
    arguments = parser.parse_args()
    source = json.loads(arguments.source.read_text())
    if "traceEvents" in source:
        draw_trace(source, arguments.ms)
    else:
        draw_bench(source)
    pyplot.savefig(arguments.picture, dpi=110)


if __name__ == "__main__":
    main()
