from dataclasses import replace
from pathlib import Path

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Lab
from driver.workload import Verdict, Workload, lead

LIMIT = "cache limit, MB"
GROWTH = "Starbit's peak resident memory beyond an idle process's, MB"
QUERY_MEMORY = "working memory of Starbit's largest query, MB"


def bytes_read_with_children() -> int:
    """Counts the read calls of this process and of those that it has waited for."""
    return int(Path("/proc/self/io").read_text().split()[1])


def measure(lab: Lab) -> Figures:
    ours, queries = lab.starbit(star.STANDARD), star.queries(lab)
    statements = [sql for query in queries for sql in query.texts]
    before = bytes_read_with_children()
    ours.bench(statements, "--no-io-uring", "--cache-size=1TB")  # io_uring's reads are not counted.
    limit = (bytes_read_with_children() - before) // 4

    contenders, limited = lab.contenders(star.STANDARD), f"--cache-size={limit}"
    contenders[STARBIT] = replace(contenders[STARBIT], arguments=(limited,))
    if DUCKDB in contenders:
        set_limit = f"SET memory_limit = '{limit}B'"
        contenders[DUCKDB] = replace(contenders[DUCKDB], preparation=(set_limit,))
    figures = lab.compare(contenders, queries)

    idle, busy = ours.bench(["SELECT 1"], limited), ours.bench(statements, limited)
    figures.details = {
        LIMIT: limit / 1e6,
        GROWTH: (busy["peak_resident_bytes"] - idle["peak_resident_bytes"]) / 1e6,
        QUERY_MEMORY: max(query.get("peak_memory_bytes", 0) for query in busy["queries"]) / 1e6,
    }
    return figures


def check(figures: Figures) -> Verdict:
    speed = lead(figures, mean=1, peer=DUCKDB)
    limit, used = figures.details[LIMIT], figures.details[GROWTH]
    fits = used <= limit + figures.details[QUERY_MEMORY]
    text = f"{speed.measured}; {used:.0f} MB for a limit of {limit:.0f}"
    return Verdict(text, fits and speed.met)


WORKLOAD = Workload(
    "small-cache",
    "A cache a quarter of the data read",
    "The SSB queries, with Starbit's block cache and DuckDB's `memory_limit` at a quarter of the "
    "bytes that Starbit reads for them with an unlimited cache. DuckDB's limit also covers its "
    "working memory, and Starbit's does not. chDB keeps no blocks and runs unchanged. The files "
    "stay in the page cache.",
    measure,
    "within the limit, and ahead of DuckDB",
    check,
)
