from driver.engines import DUCKDB, ROOT
from driver.figures import Figures
from driver.lab import DataSet, Lab, read_queries
from driver.workload import Workload, lead

SQL = ROOT / "bench" / "pitfalls"
PITFALLS = DataSet("pitfalls", lambda _, engine: engine.prepare((SQL / "tables.sql").read_text()))


def measure(lab: Lab) -> Figures:
    tuples = ", ".join(f"({37 * i}, {i})" for i in range(1000))
    queries = [
        lab.repeated(name, sql.format(tuples=tuples), fully_ordered=True)
        for name, sql in read_queries(SQL / "queries.sql").items()
    ]
    return lab.compare(lab.contenders(PITFALLS), queries)


WORKLOAD = Workload(
    "pitfalls",
    "Queries with a slow obvious plan",
    "Each would read a whole table for a few rows, test every pair of rows, or fold the case of "
    "text that is not ASCII. The tables have 40,000 to 2 million rows and no key or index, and the "
    "scale does not apply. The SQL is in `bench/pitfalls`.",
    measure,
    "no query over twice DuckDB's time",
    lambda figures: lead(figures, mean=1 / 2, least=1 / 2, peer=DUCKDB),
    peers=("duckdb",),
)
