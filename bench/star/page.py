"""Writes the results as Markdown."""

import os
import textwrap
from pathlib import Path

from star.results import STARBIT, Figures
from star.workloads import WORKLOADS

METHOD = """\
Every engine gets the same rows, sort order and number of threads. The peers have no secondary
indexes, and chDB's cache of filter results is off. Each statement first runs once to warm up. Then
the queries take turns on the clock, from their text to their last row, and a table shows the median
of each. Starbit is timed by `starbit-bench run`, and the peers through
their Python modules.

Every answer is compared with DuckDB's, in its order where the query fixes one. An engine that fails
or answers otherwise has no time for that query, and a note says so. A ratio is the peer's figure
over Starbit's, so above 1 Starbit is ahead. Unless it names DuckDB, a target is for the geometric
mean over the queries, each against its faster peer. The engines run one after another, so on a
shared host the neighbors' load moves the ratios too.

The SSB data comes from `starbit-bench ssb`. Each engine derives the three variants from it with the
same SQL, keeping the ten fact columns that are sorted by or queried."""


def format_number(value: float) -> str:
    """About three significant digits, and never an exponent."""
    decimals = sum(value < bound for bound in (100, 10, 1))
    return f"{value:,.{decimals}f}"


def markdown_table(header: list[str], rows: list[list[str]], *, numbers: bool = False) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["---"] + ["---:" if numbers else "---"] * (len(header) - 1)
    if not numbers:
        return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    # Padded, as these are read in a terminal too.
    return "\n".join(
        f"| {' | '.join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])} |"
        for row in [header, rule, *rows]
    )


def figures_table(figures: Figures) -> str:
    rows = dict(figures.rows)
    if len(rows) > 1:
        rows["geometric mean"] = figures.geometric_means()
    cells = [
        [name]
        + [format_number(row[column]) if column in row else "-" for column in figures.columns]
        + [
            format_number(row[over] / row[under]) if over in row and under in row else "-"
            for over, under in figures.ratios.values()
        ]
        for name, row in rows.items()
    ]
    return markdown_table([figures.unit, *figures.columns, *figures.ratios], cells, numbers=True)


def outcome_word(met: bool | None) -> str:
    return {True: "met", False: "missed", None: "-"}[met]


def workload_blocks(name: str, figures: Figures) -> list[str]:
    """A workload's table, with what must be read beside it."""
    remarks = [f"{label}: {format_number(value)}" for label, value in figures.details.items()]
    remarks += figures.faults + figures.notes
    blocks = [f"Target: {WORKLOADS[name].target}.", figures_table(figures)]
    return blocks + (["\n".join(f"- {remark}" for remark in remarks)] if remarks else [])


def summary_table(results: dict[str, Figures]) -> str:
    rows = []
    for name, figures in results.items():
        workload = WORKLOADS[name]
        verdict = workload.judge(figures)
        rows.append([f"`{name}`", workload.target, verdict.measured, outcome_word(verdict.met)])
    return markdown_table(["workload", "target", "measured", "outcome"], rows)


def conditions_table(results: dict[str, Figures]) -> str:
    """One column for each run that the results come from."""
    runs: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, figures in results.items():
        runs.setdefault(tuple(figures.conditions.items()), []).append(f"`{name}`")
    titles = ["all"] if len(runs) == 1 else [", ".join(names) for names in runs.values()]
    rows = [[items[0][0], *(value for _, value in items)] for items in zip(*runs, strict=True)]
    return markdown_table(["workloads", *titles], rows)


def losses(results: dict[str, Figures]) -> str:
    lines = []
    for name, figures in results.items():
        lines += [f"- `{name}`, {fault}" for fault in figures.faults]
        for peer in figures.peers:
            behind = [
                f"{row} ({ratio:.2f})"
                for row, ratio in figures.ratio(STARBIT, peer).items()
                if ratio > 1
            ]
            if behind:
                lines.append(f"- `{name}`, Starbit's figure over {peer}'s: {', '.join(behind)}.")
    wrapped = [textwrap.fill(line, 100, subsequent_indent="  ") for line in lines]
    return "\n".join(wrapped) or "No peer is ahead in any table on this page."


def render_page(results: dict[str, Figures], charts: dict[str, str], folder: Path) -> str:
    """`charts` maps the name of a workload to its chart in `folder`, as seen from the page."""
    tool = os.path.normpath(folder / ".." / "benchmark-tool.md")
    blocks = [
        "# Benchmarks",
        "`make bench` measures all of this and writes this page from "
        f"[star.json]({folder}/star.json).\n"
        f"[The benchmark tools]({tool}) can run one workload. Writes, loading, joins and clusters\n"
        f"have [pages of their own]({folder}/README.md).",
        summary_table(results),
        "## Method",
        conditions_table(results),
        METHOD,
        "## Where Starbit loses",
        losses(results),
    ]
    for name, figures in results.items():
        workload = WORKLOADS[name]
        blocks += [f"## {workload.title} (`{name}`)", textwrap.fill(workload.description, 100)]
        blocks += workload_blocks(name, figures)
        if name in charts:
            blocks.append(f"![{workload.title}]({folder}/{charts[name]})")
    return "\n\n".join(blocks) + "\n"
