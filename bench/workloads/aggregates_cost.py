import re
import statistics
import time

from driver import star
from driver.engines import DUCKDB, STARBIT, Starbit, copy_database, sql_string
from driver.figures import Figures
from driver.lab import Contender, Lab
from driver.workload import Workload
from workloads import aggregates
from workloads.retail import RETAIL, SQL

WITH, WITHOUT = "with the index", "without"
INDEXES = (SQL / "indexes.sql").read_text()
OTHER_INDEXES = re.findall(r"INDEX (sale_by_(?!region|segment)\w+)", INDEXES)
REPEAT = "".join(f"DROP INDEX {name};" for name in OTHER_INDEXES) + (
    "CREATE TABLE once AS FROM sale; TRUNCATE sale;"
    "INSERT INTO sale SELECT once.* FROM once, numbers(10); DROP TABLE once"
)
MULTIPLY = "UPDATE summary SET amount = 10 * amount, qty = 10 * qty, n = 10 * n"


def measure_writes(lab: Lab) -> dict[str, dict[str, float]]:
    samples: dict[str, dict[str, list[float]]] = {}

    def note(row: str, label: str, value: float) -> None:
        samples.setdefault(row, {}).setdefault(label, []).append(value)

    with lab.scratch() as folder:
        with lab.engine("duckdb", RETAIL) as generator:
            generator.write(f"COPY sale TO {sql_string(folder / 'sale.csv')} (HEADER)")
        for label in [WITHOUT, WITH] * lab.options.loads:
            with lab.scratch() as path, Starbit(path, lab.threads, lab.programs) as ours:
                copy_database(lab.starbit(RETAIL).path, path)
                ours.prepare("TRUNCATE sale;" + (aggregates.INDEX if label == WITH else ""))
                start = time.perf_counter()
                ours.load_file("sale", folder / "sale.csv")
                note("load, seconds", label, time.perf_counter() - start)
                note("size, MB", label, ours.stored_bytes() / 1e6)
                for run in range(lab.runs):
                    update = aggregates.MOVE.replace("moved", f"moved {run}")
                    note("100 customers updated, ms", label, ours.write(update))
    return {
        row: {label: round(statistics.median(values), 3) for label, values in cells.items()}
        for row, cells in samples.items()
    }


def measure(lab: Lab) -> Figures:
    figures = Figures([WITH, WITHOUT], measure_writes(lab), "", {"ratio": [WITH, WITHOUT]})
    means = []
    for ours, theirs in [
        (aggregates.INDEXED, aggregates.SUMMARIZED),
        (
            star.altered("retail-tenfold", REPEAT, aggregates.INDEXED),
            star.altered("retail-tenfold", MULTIPLY, aggregates.SUMMARIZED),
        ),
    ]:
        contenders = {
            STARBIT: Contender("starbit", ours, in_python=True),
            DUCKDB: Contender("duckdb", theirs, rewrite=aggregates.on_summary),
        }
        timed = lab.compare(contenders, aggregates.queries(lab))
        figures.faults += timed.faults
        means.append(timed.geometric_means().get(STARBIT, 0))
    figures.details["queries, geometric mean, ms"] = round(means[0], 4)
    figures.details["the same on ten times the sales, ms"] = round(means[1], 4)
    return figures


WORKLOAD = Workload(
    "aggregates-cost",
    "The costs of an aggregate index",
    "Loads the sales of `retail` from CSV, with its join indexes, and with or without the index of "
    "`aggregates`. It then updates 100 customers, several times. Last, it times the queries of "
    "`aggregates` with each sale repeated ten times, and DuckDB's summary table checks "
    "the answers.",
    measure,
    peers=("duckdb",),
    packages=("starbit",),
    options={"runs": 25, "loads": 2},
)
