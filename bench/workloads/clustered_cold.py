from dataclasses import replace

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab
from driver.workload import Workload, lead

RUNS = 3


def measure(lab: Lab) -> Figures:
    contenders = {
        STARBIT: Contender("starbit", star.CLUSTERED, cold=True),
        DUCKDB: Contender("duckdb", star.STANDARD, cold=True),
    }
    return lab.compare(contenders, [replace(q, texts=q.texts[:RUNS]) for q in star.queries(lab)])


WORKLOAD = Workload(
    "clustered-cold",
    "Cold first query, clustered",
    f"As `cold`, on the database of `clustered`, with the median of {RUNS} processes.",
    measure,
    "10 times DuckDB",
    lambda figures: lead(figures, mean=10, peer=DUCKDB),
    peers=("duckdb",),
)
