import shutil
import statistics

from driver.answers import difference
from driver.engines import DUCKDB, ROOT, STARBIT, DuckDb, Engine, Starbit, copy_database
from driver.figures import Figures
from driver.lab import DataSet, Lab, read_queries
from driver.workload import Workload, lead

SQL = ROOT / "bench" / "warehouse"

# Nine keys in ten exist, all over the table, and each of those rows gets another tier.
MERGE = """
MERGE INTO member USING (SELECT range * 111 + {run} AS id FROM range(10000)) change USING (id)
WHEN MATCHED THEN UPDATE SET tier = 'tier ' || (member.id * 7 + 1) % 5, points = points + 1
WHEN NOT MATCHED THEN INSERT VALUES (change.id, 'tier 0', 'region 0', 0, NULL)"""
CHECKS = (
    "SELECT tier, count(*), sum(points) FROM member GROUP BY tier",
    "SELECT sum(qty) FROM trade JOIN member ON member_id = id WHERE tier = 'tier 1'",
)


def fill(_: Lab, engine: Engine) -> None:
    engine.prepare((SQL / "tables.sql").read_text())
    if isinstance(engine, Starbit):
        engine.prepare((SQL / "indexes.sql").read_text())


WAREHOUSE = DataSet("warehouse", fill)


def measure_merges(lab: Lab, figures: Figures) -> None:
    original = DuckDb(lab.engine("duckdb", WAREHOUSE).path, lab.threads, lab.programs)
    with lab.scratch_pair() as (ours, theirs):
        copy_database(lab.starbit(WAREHOUSE).path, ours.path)
        theirs.path.mkdir()
        shutil.copyfile(original.file, theirs.file)
        times: dict[str, list[float]] = {STARBIT: [], DUCKDB: []}
        for run in range(lab.runs + 1):
            for engine in (theirs, ours):
                times[engine.label].append(engine.write(MERGE.format(run=run)))
        for sql in CHECKS:
            if found := difference(sql, ours.run(sql), theirs.run(sql)):
                figures.faults.append(f"merge: Starbit gives {found}.")
    figures.rows["merge"] = {
        label: round(statistics.median(times[label][1:]), 4) for label in times
    }


def measure(lab: Lab) -> Figures:
    queries = [
        lab.repeated(name, sql, fully_ordered=True)
        for name, sql in read_queries(SQL / "queries.sql").items()
    ]
    figures = lab.compare(lab.contenders(WAREHOUSE), queries)
    measure_merges(lab, figures)
    return figures


WORKLOAD = Workload(
    "warehouse",
    "A warehouse's SQL",
    "An `ASOF` join of 20 million facts with a million quotes, a hierarchy of a million nodes, the "
    "facts by local day, and the facts by a JSON attribute of a dimension of a million rows. "
    "`merge` changes 1% of that dimension, under two join indexes, and is timed until its commit "
    "in Python. The scale does not apply. The SQL is in `bench/warehouse`.",
    measure,
    "nothing behind DuckDB",
    lambda figures: lead(figures, mean=1, least=1, peer=DUCKDB),
    peers=("duckdb",),
    packages=("starbit",),
)
