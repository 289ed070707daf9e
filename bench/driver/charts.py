"""Draws the results as small SVG charts."""

import math
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from driver.engines import STARBIT
from driver.figures import Figures

# The colors of Okabe and Ito, which color-blind readers can tell apart.
COLORS = {
    STARBIT: "#0072b2",
    "DuckDB": "#e69f00",
    "chDB": "#999999",
    "join_index": "#009e73",
    "key_index": "#cc79a7",
    "key_scan": "#56b4e9",
    "hash": "#d55e00",
    "nested_loop": "#000000",
}

# Text stays text, and the same figures give the same file.
STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "starbit", "font.size": 9}


def use_time_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.set_ylabel("ms (log scale; lower is better)")
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def draw_bars(axes: Axes, rows: list[str], series: dict[str, dict[str, float]]) -> None:
    width = 0.8 / len(series)
    for number, (label, values) in enumerate(series.items()):
        places = [row + (number + 0.5) * width - 0.4 for row in range(len(rows))]
        heights = [values.get(row, math.nan) for row in rows]
        axes.bar(places, heights, width, label=label, color=COLORS[label])
    axes.set_xticks(range(len(rows)), [row.replace(", ", ",\n") for row in rows])


def column_of(figures: Figures, label: str) -> dict[str, float]:
    return {name: row[label] for name, row in figures.rows.items() if label in row}


def draw_queries(axes: Axes, figures: Figures) -> str:
    use_time_scale(axes)
    series = {label: column_of(figures, label) for label in figures.columns}
    draw_bars(axes, list(figures.rows), series)
    return "Star Schema Benchmark: time per query"


def draw_selectivity(axes: Axes, figures: Figures) -> str:
    use_time_scale(axes)
    for label in figures.columns:
        times = column_of(figures, label)
        is_auto = label == STARBIT
        axes.plot(
            [float(name.removesuffix("%")) for name in times],
            list(times.values()),
            "--" if label in figures.peers else ".-",
            label="auto" if is_auto else label,
            color=COLORS[label],
            linewidth=4 if is_auto else 1.2,
        )
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}%"))
    axes.set_xlabel("facts that the filter keeps")
    return "Time against selectivity, for each join strategy"


def draw_scaling(axes: Axes, figures: Figures) -> str:
    draw_bars(axes, list(figures.rows), {STARBIT: figures.ratio(*figures.ratios["speed-up"])})
    axes.tick_params(axis="x", labelrotation=45)
    axes.axhline(int(figures.conditions["threads"]), color="black", linewidth=0.8, label="ideal")
    axes.set_ylabel("speed-up (higher is better)")
    return "Speed-up over one thread"


CHARTS = {"ssb": draw_queries, "selectivity": draw_selectivity, "scaling": draw_scaling}


def write_charts(results: dict[str, Figures], directory: Path) -> dict[str, str]:
    """Returns the file name of each workload that has a chart."""
    files = {name: f"star-{name}.svg" for name in CHARTS if name in results}
    for name, file in files.items():
        with matplotlib.rc_context(STYLE):
            chart = Figure(figsize=(8, 3.4), layout="constrained")
            axes = chart.add_subplot()
            title = CHARTS[name](axes, results[name])
            conditions = results[name].conditions
            axes.set_title(
                f"{title} (scale {conditions['scale']}, {conditions['threads']} threads)"
            )
            axes.minorticks_off()
            axes.grid(axis="y", color="#e5e5e5")
            axes.set_axisbelow(True)
            axes.spines[["top", "right"]].set_visible(False)
            chart.legend(loc="outside right center", frameon=False)
            chart.savefig(directory / file, metadata={"Date": None})
    return files
