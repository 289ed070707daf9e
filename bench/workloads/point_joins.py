from pathlib import Path

from driver.engines import ENGINES, DuckDb, Engine, Starbit, measure_process
from driver.figures import Figures
from driver.lab import DataSet, Lab, announce
from driver.workload import Workload

TABLES = ["test_table_1", "test_table_2"]
QUERIES = {
    f"{kind.lower()}, filter on {side}": (
        f"SELECT * FROM test_table_1 AS lhs {kind} JOIN test_table_2 AS rhs ON lhs.id = rhs.id "
        f"WHERE {side}.id = 5"
    )
    for kind in ("INNER", "LEFT", "RIGHT")
    for side in ("lhs", "rhs")
}


def fill(lab: Lab, engine: Engine) -> None:
    rows = lab.options.rows
    statements = [
        f"CREATE OR REPLACE TABLE {table} (id UInt64, value String) ENGINE=MergeTree ORDER BY id;"
        f"INSERT INTO {table} SELECT number, number FROM numbers({rows})"
        for table in TABLES
    ]
    if isinstance(engine, Starbit):
        _, peak = measure_process(engine.sql_command(";".join(statements)))
        announce(f"Starbit's inserts peaked at {peak:.0f} MB of resident memory")
        return
    if isinstance(engine, DuckDb):
        select = f"SELECT range::UBIGINT AS id, range::VARCHAR AS value FROM range({rows})"
        statements = [f"CREATE TABLE {table} AS {select}" for table in TABLES]
    for sql in ";".join(statements).split(";"):
        engine.prepare(sql)


def place(lab: Lab, engine: str) -> tuple[Path, Path]:
    folder = lab.work_dir / f"rows-{lab.options.rows}"
    name = engine if engine == "starbit" else ENGINES[engine].__name__
    return folder / name, folder / f"loaded-{engine}"


def measure(lab: Lab) -> Figures:
    data = DataSet("point-joins", fill, place=place)
    queries = [lab.repeated(name, sql) for name, sql in QUERIES.items()]
    figures = lab.compare(lab.contenders(data, in_a_row=True), queries)
    if not figures.faults:
        firsts = lab.starbit(data).bench(list(QUERIES.values()))["queries"]
        figures.details = {
            "first query of a new Starbit process, ms": firsts[0]["p50_ms"],
            "most rows that a query reads": max(query["rows_read"] for query in firsts),
            "most query memory, bytes": max(query["peak_memory_bytes"] for query in firsts),
        }
    return figures


WORKLOAD = Workload(
    "point-joins",
    "Joins that pick one key",
    "The filter names one side only, so an engine reads little only if it carries the filter to "
    "the other side, and through an outer join. A query runs several times in a row.",
    measure,
    options={"runs": 51, "rows": 150_000_000},
)
