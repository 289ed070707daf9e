from collections import Counter
from pathlib import Path

from driver.engines import Engine, time_query
from driver.figures import Figures
from driver.lab import DataSet, Lab, announce
from driver.workload import Workload
from workloads.cluster_answers import PACKAGES, start_cluster

WORKERS = 4
QUERY = """
    SELECT count(*), sum(l.a + r.a), sum(l.b - r.b), max(l.c + r.c), min(l.d - r.d)
    FROM l JOIN r ON l.{key} = r.{key}"""
KEYS = {"shuffled": "scattered", "ordered by the key": "id"}


def fill(lab: Lab, engine: Engine) -> None:
    rows = lab.options.joined_rows
    for table, prime in (("l", 100_000_007), ("r", 1_000_000_007)):
        engine.prepare(f"""
            CREATE TABLE {table} ORDER BY id AS
            SELECT number * 1009 AS id, number * {prime} % {rows} * 1009 AS scattered,
              number % 61 AS a, number % 59 AS b, number % 53 AS c, number % 47 AS d
            FROM numbers({rows})""")


def place(lab: Lab, _: str) -> tuple[Path, Path]:
    path = lab.work_dir / f"joined-{lab.options.joined_rows}"
    return path, path.with_suffix(".loaded")


def measure(lab: Lab) -> Figures:
    import starbit.dask

    figures = Figures(list(KEYS), unit="")
    with lab.starbit(DataSet("two large tables", fill, place=place)) as engine:
        answers = {name: engine.run(QUERY.format(key=key)).answer for name, key in KEYS.items()}
        whole = engine.connection.execute(QUERY.format(key="scattered"))
        whole.fetchall()
        table_bytes = whole.stats["peak_memory_bytes"]
    figures.details["the whole table, MB"] = round(table_bytes / 1e6)
    figures.details["a worker's memory limit, MB"] = round(table_bytes / 2e6)
    with (
        start_cluster(WORKERS, table_bytes // 2) as client,
        starbit.dask.connect(client, engine.path) as db,
    ):
        for name, key in KEYS.items():
            announce(f"Running {name}")
            run, report = time_query(db, QUERY.format(key=key)), db.last_run
            if run.answer != answers[name] or report is None or not report.tasks:
                figures.faults.append(f"{name}: the cluster has not given the local answer.")
                continue
            joins = [task for task in report.tasks if task.partition is not None]
            pieces = Counter[int | None]()
            for task in report.tasks:
                pieces[task.piece] += task.result_bytes if task.piece is not None else 0
            column = {
                "seconds": run.ms / 1000,
                "tasks": len(report.tasks),
                "workers that joined": len({task.worker for task in joins}),
                "MB moved": report.bytes_moved / 1e6,
                "largest partition, % of the pieces": 100
                * max(pieces.values())
                / max(pieces.total(), 1),
                "largest peak of a join, MB": max(task.peak_memory_bytes for task in joins) / 1e6,
            }
            for label, value in column.items():
                figures.rows.setdefault(label, {})[name] = value
    return figures


WORKLOAD = Workload(
    "cluster-shuffle",
    "A join that fits no worker",
    f"Two tables are joined one to one on {WORKERS} workers, once. Dask's limit on each is half of "
    "what the join takes on one machine. Nothing is forced.",
    measure,
    peers=(),
    packages=PACKAGES,
    options={"joined_rows": 30_000_000},
)
