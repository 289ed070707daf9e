import re

from driver.engines import DUCKDB, ROOT, Engine, Starbit, sql_string
from driver.figures import Figures
from driver.lab import DataSet, Lab, Query, read_queries
from driver.workload import Workload, lead

SQL = ROOT / "bench" / "retail"
BASKETS_PER_SCALE = 500_000  # A basket has four sales on average.


def fill(lab: Lab, engine: Engine) -> None:
    """DuckDB generates the rows, and Starbit loads them in that order."""
    schema = (SQL / "schema.sql").read_text()
    if not isinstance(engine, Starbit):
        baskets = max(100, round(lab.scale * BASKETS_PER_SCALE))
        engine.write(re.sub(r" PRIMARY KEY|\nORDER BY \(\w+\)", "", schema))
        engine.write(f"SET VARIABLE baskets = {baskets}; SET VARIABLE seed = 1")
        engine.prepare((SQL / "generate.sql").read_text())
        return
    engine.prepare(schema)
    with lab.engine("duckdb", RETAIL) as generator, lab.scratch() as folder:
        for table in re.findall(r"CREATE TABLE (\w+)", schema):
            generator.write(f"COPY {table} TO {sql_string(folder / 'rows.csv')} (HEADER)")
            engine.load_file(table, folder / "rows.csv")
    engine.prepare((SQL / "indexes.sql").read_text())


RETAIL = DataSet("retail", fill)


def queries(lab: Lab) -> list[Query]:
    # Those with a LIMIT order their rows completely, and the others not at all.
    texts = read_queries(SQL / "queries.sql").items()
    return [lab.repeated(name, sql, fully_ordered=" LIMIT " in sql) for name, sql in texts]


def measure(lab: Lab) -> Figures:
    return lab.compare(lab.contenders(RETAIL), queries(lab))


WORKLOAD = Workload(
    "retail",
    "A retail dashboard",
    "30 questions as dashboards and dbt models spell them, on a synthetic star with dates and "
    "timestamps, decimals, text keys, NULL keys, orphans, skew, a snowflake, a history table and a "
    "second fact. It has 2 million sales for each unit of scale, in date order. Starbit has "
    "primary keys and nine join indexes. DuckDB generates the rows, and has no key or index. The "
    "SQL is in `bench/retail`.",
    measure,
    "10 times DuckDB; no query under 2",
    lambda figures: lead(figures, mean=10, least=2, peer=DUCKDB),
    peers=("duckdb",),
)
