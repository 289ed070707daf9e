"""Writes the results as Markdown: a short page, and an appendix with every table."""

import os
import textwrap
from pathlib import Path

from driver.engines import STARBIT
from driver.figures import Figures, read_results, write_results
from driver.workload import Workload

Results = dict[str, Figures]
Workloads = dict[str, Workload]

READING = """\
"Times" is a peer's time over Starbit's, as the geometric mean over the queries, and "least" is the
least favorable query. A query counts against its faster peer, unless the target names DuckDB.
All engines get the same rows, sort order and threads, and every answer is compared with DuckDB's.
Caches are warm, except where the title says otherwise. The scale applies to the SSB data and to
`retail`. TPC is at scale 1 unless the appendix notes another, and these are not audited results."""

METHOD = """\
Unless a workload says otherwise, each statement first runs once to warm up. Then the queries take
turns on the clock, from their text to their last row, and a table shows the median of each. Starbit
is timed by `starbit-bench run`, and the peers through their Python modules. The engines run one
after another, so on a shared host the neighbors' load moves the ratios too.

The peers have no secondary indexes, and chDB's cache of filter results is off. Answers must have
the same rows, in the same order where the query fixes one, and doubles must be equal to 9 digits.
An engine that fails or answers otherwise has no time for that query, and a note says so. A peer's
ratio is its figure over Starbit's, so above 1 Starbit is ahead.

The SSB data comes from `starbit-bench ssb`. Each engine derives `skewed`, `string-keys` and
`unsorted` from it with the same SQL, keeping the ten fact columns that are sorted by or queried."""


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, 100, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def format_number(value: float | None) -> str:
    """Counts as they are, and the rest to about three significant digits without an exponent."""
    if value is None:
        return "-"
    decimals = 0 if isinstance(value, int) else sum(abs(value) < bound for bound in (100, 10, 1))
    return f"{value:,.{decimals}f}"


def markdown_table(header: list[str], rows: list[list[str]], *, numbers: bool = False) -> str:
    widths = [max(4, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["---"] + ["---:" if numbers else "---"] * (len(header) - 1), *rows]
    if numbers:  # Padded, as these are read in a terminal too.
        lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def tables(workload: Workload, figures: Figures) -> list[str]:
    """A workload's table, with what must be read beside it."""
    rows = dict(figures.rows)
    if figures.unit and len(rows) > 1:
        rows["geometric mean"] = figures.geometric_means()
    cells = [
        [name]
        + [format_number(row.get(column)) for column in figures.columns]
        + [
            format_number(row[over] / row[under] if over in row and row.get(under) else None)
            for over, under in figures.ratios.values()
        ]
        for name, row in rows.items()
    ]
    table = markdown_table([figures.unit, *figures.columns, *figures.ratios], cells, numbers=True)
    remarks = [f"{label}: {format_number(value)}" for label, value in figures.details.items()]
    remarks += figures.faults + figures.notes
    target = "" if workload.target == "none" else f"Target: {workload.target}."
    return list(filter(None, [target, table, "\n".join(f"- {remark}" for remark in remarks)]))


def summary(workloads: Workloads, results: Results) -> str:
    rows = []
    for name, figures in results.items():
        if check := workloads[name].check:
            verdict = check(figures)
            missed = figures.faults or verdict.met is False
            outcome = " (**failed**)" if figures.faults else " (**missed**)"
            target = workloads[name].target + (outcome if missed else "")
            rows.append([f"{workloads[name].title} (`{name}`)", verdict.measured, target])
    return markdown_table(["workload", "measured", "target"], rows) if rows else ""


def conditions_table(results: Results) -> str:
    """One column for each set of conditions that the results come from."""
    runs: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, figures in results.items():
        runs.setdefault(tuple(sorted(figures.conditions.items())), []).append(f"`{name}`")
    titles = ["all"] if len(runs) == 1 else [", ".join(names) for names in runs.values()]
    rows = [[items[0][0], *(value for _, value in items)] for items in zip(*runs, strict=True)]
    return markdown_table(["workloads", *titles], rows)


def describe_runs(results: Results) -> str:
    """Says so if the figures are not those of one run."""

    def values(*keys: str) -> list[str]:
        return sorted({" ".join(each.conditions[k] for k in keys) for each in results.values()})

    def joined(key: str) -> str:
        return " or ".join(values(key))

    count = len(values("date", "seed", "machine", "scale", "threads"))
    versions = ", ".join(dict.fromkeys(", ".join(values("versions")).split(", ")))
    return (
        f"From {'one run' if count == 1 else f'{count} runs'} on {' and '.join(values('date'))}, "
        f"at scale {joined('scale')} with {joined('threads')} threads: {versions} on "
        f"{joined('machine')}."
    )


def losses(results: Results) -> str:
    lines = []
    for name, figures in results.items():
        lines += [f"- `{name}`, {fault}" for fault in figures.faults]
        for peer in figures.peers:
            ratios = figures.ratio(STARBIT, peer).items()
            if behind := [f"{row} ({ratio:.2f})" for row, ratio in ratios if ratio > 1]:
                lines.append(f"- `{name}`, Starbit's figure over {peer}'s: {', '.join(behind)}.")
    return "\n".join(wrap(line, "  ") for line in lines) or "No peer is ahead in any table."


def render_page(workloads: Workloads, results: Results, folder: str) -> list[str]:
    """`folder` holds the other files, as seen from the page."""
    tool = os.path.normpath(f"{folder}/../benchmark-tool.md")
    results = {name: figures for name, figures in results.items() if workloads[name].check}
    missing = [
        f"`{name}`" for name, each in workloads.items() if each.check and name not in results
    ]
    return [
        "# Benchmarks",
        wrap(describe_runs(results)) if results else "",
        READING,
        summary(workloads, results),
        wrap(f"Not measured: {', '.join(missing)}.") if missing else "",
        f"![Time per query of SSB]({folder}/star-ssb.svg)" if "ssb" in results else "",
        "## Where Starbit loses",
        losses(results),
        "## More",
        f"- [The appendix]({folder}/appendix.md) has the methods and every query's time.\n"
        f"- [Further benchmarks]({folder}/README.md) cover writes, loading, joins, limits and "
        "clusters, and\n  say how much runs differ.\n"
        f"- `make bench` measures all of this and writes this page. [The benchmark tools]({tool})\n"
        "  can run one workload.",
    ]


def render_appendix(workloads: Workloads, results: Results, charts: dict[str, str]) -> list[str]:
    blocks = [
        "# Benchmarks: every query",
        "`make bench` writes this page from [star.json](star.json).",
        "## Method",
        METHOD,
        conditions_table(results),
    ]
    for name, figures in results.items():
        workload = workloads[name]
        blocks += [f"## {workload.title} (`{name}`)", wrap(workload.description)]
        blocks += tables(workload, figures)
        blocks += [f"![{workload.title}]({charts[name]})"] if name in charts else []
    return blocks


def publish(workloads: Workloads, measured: Results, directory: Path, page: Path | None) -> None:
    """Replaces the figures of these workloads, and keeps those of the others."""
    from driver.charts import write_charts

    directory.mkdir(parents=True, exist_ok=True)
    known = read_results(directory / "star.json") | measured
    results = {name: known[name] for name in workloads if name in known}
    write_results(directory / "star.json", results)
    page = page or directory / "star.md"
    for file, blocks in (
        (page, render_page(workloads, results, os.path.relpath(directory, page.parent))),
        (
            directory / "appendix.md",
            render_appendix(workloads, results, write_charts(results, directory)),
        ),
    ):
        file.write_text("\n\n".join(filter(None, blocks)) + "\n")
