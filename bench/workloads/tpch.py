from driver import tpc
from driver.engines import DUCKDB
from driver.figures import Figures
from driver.workload import Verdict, Workload, lead


def check(figures: Figures) -> Verdict:
    verdict = lead(figures, mean=6, least=1, peer=DUCKDB)
    if (first := figures.lead([DUCKDB]).get("Q1")) is None:
        return verdict
    return Verdict(f"{verdict.measured}; Q1 {first:.1f}", verdict.met and first >= 1.5)


WORKLOAD = Workload(
    "tpch",
    "TPC-H",
    "The 22 queries, unchanged, at scale 1 unless a note gives another. These are not audited TPC "
    "results. The data and the queries come "
    "from the generators in DuckDB 1.1.3. Both engines sort `lineitem` by order and the other "
    "tables by their keys, which only Starbit declares as primary keys. Neither has another index. "
    "A query runs several times in a row. Where the order of rows differs, the leading `ORDER BY` "
    "keys must agree.",
    lambda lab: tpc.measure(lab, "tpch"),
    "6 times DuckDB; no query behind; Q1 1.5 times",
    check,
    peers=("duckdb",),
    options=tpc.OPTIONS,
)
