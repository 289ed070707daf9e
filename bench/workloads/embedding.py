import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from driver.engines import DUCKDB, STARBIT, Engine, Starbit, ms_since
from driver.figures import Figures
from driver.lab import Lab
from driver.workload import Workload

if TYPE_CHECKING:
    import pyarrow

SHOPS = 100_000
SHOP = "CREATE TABLE shop (id BIGINT PRIMARY KEY, city VARCHAR)"
SALE = """CREATE TABLE sale (id BIGINT {key}, day DATE, shop_id BIGINT, qty INTEGER, price DOUBLE,
                             channel VARCHAR, note VARCHAR)"""
CHECKSUM = """SELECT COUNT(*), SUM(id), MAX(day), SUM(shop_id), SUM(qty), MAX(price), MIN(channel),
                     SUM(LENGTH(note)) FROM sale"""
POINT_JOIN = "SELECT qty, city FROM sale JOIN shop ON shop_id = shop.id WHERE sale.id = ?"
PREPARED = "DuckDB, EXECUTE"

Round = Callable[[], tuple[float, object]]  # Returns its milliseconds and its answer.


def make_sales(rows: int) -> "pyarrow.Table":
    import numpy
    import pyarrow

    random = numpy.random.default_rng(1)
    ids = numpy.arange(rows)
    channels = pyarrow.array(["web", "store", "phone", "partner", None])
    return pyarrow.table(
        {
            "id": ids,
            "day": pyarrow.array((19_000 + ids * 1000 // rows).astype("int32"), pyarrow.date32()),
            "shop_id": random.integers(SHOPS, size=rows),
            "qty": random.integers(1, 50, size=rows, dtype="int32"),
            "price": random.integers(100_000, size=rows) / 100,
            "channel": channels.take(random.integers(len(channels), size=rows)),
            "note": pyarrow.array(random.integers(10**15, size=rows)).cast(pyarrow.string()),
        }
    )


def append(engine: Engine, table: str, rows: "pyarrow.Table") -> None:
    if isinstance(engine, Starbit):
        engine.connection.append(table, rows)
    else:
        engine.connection.from_arrow(rows).insert_into(table)


def append_round(lab: Lab, label: str, batches: list["pyarrow.Table"]) -> tuple[float, object]:
    """Commits each batch. The clock includes closing, when either engine may finish its work."""
    with lab.scratch_pair() as (ours, theirs):
        engine = ours if label == STARBIT else theirs
        engine.write(SALE.format(key=""))
        start = time.perf_counter()
        with engine:
            for batch in batches:
                append(engine, "sale", batch)
        return ms_since(start), engine.run(CHECKSUM).answer


def take_turns(lab: Lab, figures: Figures, name: str, units: int, rounds: dict[str, Round]) -> None:
    turns = [{label: run() for label, run in rounds.items()} for _ in range(lab.runs)]
    if any(answer != turn[STARBIT][1] for turn in turns for _, answer in turn.values()):
        figures.faults.append(f"{name}: the answers differ.")
    row = {label: statistics.median(turn[label][0] for turn in turns) for label in rounds}
    figures.rows[f"{name}, ms"] = row
    figures.details |= {f"{name}, {e}, a second": 1000 * units / ms for e, ms in row.items()}


def measure_point_joins(lab: Lab, figures: Figures, sales: "pyarrow.Table") -> None:
    import numpy
    import pyarrow

    shops = pyarrow.table({"id": range(SHOPS), "city": [f"city {n % 500}" for n in range(SHOPS)]})
    keys = numpy.random.default_rng(2).integers(sales.num_rows, size=lab.options.lookups).tolist()

    def ask(engine: Engine, calls: list[tuple[object, ...]]) -> tuple[float, object]:
        execute, start = engine.connection.execute, time.perf_counter()
        answers = [execute(*call).fetchall() for call in calls]
        return ms_since(start), answers

    with lab.scratch_pair() as (ours, theirs):
        for engine in (ours, theirs):
            engine.write(f"{SHOP}; {SALE.format(key='PRIMARY KEY')}")
            append(engine, "shop", shops)
            append(engine, "sale", sales)
        theirs.prepare(f"PREPARE point AS {POINT_JOIN}")
        rounds: dict[str, Round] = {
            STARBIT: partial(ask, ours, [(POINT_JOIN, [key]) for key in keys]),
            DUCKDB: partial(ask, theirs, [(POINT_JOIN, [key]) for key in keys]),
            PREPARED: partial(ask, theirs, [(f"EXECUTE point({key})",) for key in keys]),
        }
        take_turns(lab, figures, "point joins", len(keys), rounds)


def measure(lab: Lab) -> Figures:
    figures, sales = Figures.against_duckdb(PREPARED), make_sales(lab.options.rows)
    for size in lab.options.batch_rows:
        batches = [sales.slice(start, size) for start in range(0, sales.num_rows, size)]
        rounds: dict[str, Round] = {
            label: partial(append_round, lab, label, batches) for label in (STARBIT, DUCKDB)
        }
        take_turns(lab, figures, f"rows appended, {size:,} a commit", sales.num_rows, rounds)
    if lab.options.lookups > 0:
        measure_point_joins(lab, figures, sales)
    return figures


WORKLOAD = Workload(
    "embedding",
    "Arrow appends and prepared statements from Python",
    "Both engines write to disk with their default durability. Each figure is the median of "
    "several rounds, in which the engines take turns, and their answers must be equal.",
    measure,
    peers=("duckdb",),
    packages=("starbit", "numpy", "pyarrow"),
    options={
        "runs": 3,
        "rows": 4_000_000,
        "batch_rows": [4_000_000, 100_000, 10_000],
        "lookups": 1000,
    },
)
