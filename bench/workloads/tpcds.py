from driver import tpc
from driver.engines import DUCKDB
from driver.workload import Workload, lead

WORKLOAD = Workload(
    "tpcds",
    "TPC-DS",
    "The 99 queries, as for TPC-H, with the facts sorted by date.",
    lambda lab: tpc.measure(lab, "tpcds"),
    "8 times DuckDB; no query behind",
    lambda figures: lead(figures, mean=8, least=1, peer=DUCKDB),
    peers=("duckdb",),
    options=tpc.OPTIONS,
)
