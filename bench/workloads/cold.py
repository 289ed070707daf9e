from dataclasses import replace

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Lab
from driver.workload import Workload, lead

PREAD = "Starbit, pread"


def measure(lab: Lab) -> Figures:
    contenders = lab.contenders(star.STANDARD, cold=True)
    ours = contenders[STARBIT]
    figures = lab.compare(
        {STARBIT: ours, PREAD: replace(ours, arguments=("--no-io-uring",))} | contenders,
        [replace(query, texts=query.texts[:1]) for query in star.queries(lab)],
    )
    figures.ratios["pread ratio"] = [PREAD, STARBIT]
    return figures


WORKLOAD = Workload(
    "cold",
    "Cold first query of a process",
    "Each SSB query runs once, in a process of its own, after `posix_fadvise` has dropped the "
    "database from the page cache. The clock runs from opening the database to the last row. "
    "Starbit's first column uses io_uring where the kernel allows it. A virtual machine's host may "
    "still cache the disk.",
    measure,
    "ahead of DuckDB",
    lambda figures: lead(figures, mean=1, peer=DUCKDB),
)
