"""Times joins of two large facts on one worker and on two, and projects to more."""

import itertools
import shutil
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from distributed import Client

import starbit
import starbit.dask
from star.lab import describe_machine
from star.page import markdown_table
from star.stores import announce

PRODUCTS, STORES, DAYS = 20_000, 500, 1000
PROJECTED_REPLICAS = (8, 64)

# Each joins the sales with a second fact and with a subquery, groups them and ranks the groups.
QUERIES = {
    "refunds": """
        SELECT store, month, refunded,
               RANK() OVER (PARTITION BY month ORDER BY refunded DESC, store)
        FROM (SELECT store, day // 30 AS month, SUM(refund.amount) AS refunded
              FROM sale
                JOIN (SELECT product AS p, AVG(amount) AS usual FROM sale GROUP BY 1) ON product = p
                LEFT JOIN refund ON sale.ticket = refund.ticket
              WHERE sale.amount > usual / 2 GROUP BY 1, 2)
        ORDER BY month, store""",
    "visits": """
        SELECT product, revenue, reach, RANK() OVER (ORDER BY revenue / reach DESC, product)
        FROM (SELECT product, SUM(amount) AS revenue, SUM(visits) AS reach
              FROM sale
                JOIN (SELECT store AS s, day AS d, COUNT(*) AS visits FROM visit GROUP BY 1, 2)
                  ON store = s AND day = d
              GROUP BY 1)
        ORDER BY product""",
}


def scattered(salt: int, count: int) -> str:
    """SQL for a value below `count` that looks random, from the row's number."""
    return f"(number * 48271 + {salt}) % 2147483647 * (number % 65521 + {salt}) % 1000003 % {count}"


def load(sales: int, directory: Path) -> Path:
    """A refund for every 20 sales, and a visit for every 2."""
    path = directory / f"facts-{sales}"
    if path.exists():
        return path
    announce(f"Generating {sales:,} sales")
    unfinished = path.with_suffix(".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    directory.mkdir(parents=True, exist_ok=True)
    ticket = f"{{}} * 100000007 % {sales}"  # A prime shuffles them, so no join follows the order.
    with starbit.connect(unfinished) as db:
        db.execute(f"""
            CREATE TABLE sale (day INTEGER, ticket BIGINT, store INTEGER, product INTEGER,
                               amount INTEGER) ORDER BY day;
            CREATE TABLE refund (ticket BIGINT, amount INTEGER);
            CREATE TABLE visit (day INTEGER, store INTEGER) ORDER BY day;
            INSERT INTO sale SELECT number * {DAYS} // {sales}, {ticket.format("number")},
                {scattered(1, STORES)}, {scattered(2, PRODUCTS)}, {scattered(3, 10_000)}
              FROM numbers({sales});
            INSERT INTO refund SELECT {ticket.format("number * 20")}, {scattered(4, 10_000)}
              FROM numbers({sales // 20});
            INSERT INTO visit SELECT number * {DAYS} // {sales // 2}, {scattered(5, STORES)}
              FROM numbers({sales // 2})""")
    return unfinished.rename(path)


@dataclass(frozen=True)
class Run:
    seconds: float
    rows: list[tuple[object, ...]]
    report: starbit.dask.RunReport | None

    @property
    def bytes_moved(self) -> int:
        return self.report.bytes_moved if self.report else 0

    @property
    def serial_seconds(self) -> float:
        """For a run on one worker: all but the work that further workers would share. That is the
        time of the ranges, without what a step's first range spent on building joins.
        """
        shared = 0.0
        ranged = [task for task in (self.report.tasks if self.report else []) if task.morsels]
        for _, tasks in itertools.groupby(ranged, lambda task: task.step):
            (first, length), *others = ((task.seconds, len(task.morsels or ())) for task in tasks)
            seconds, morsels = map(sum, zip(*others or [(first, length)], strict=True))
            shared += min(first, seconds / morsels * length) + (seconds if others else 0)
        return self.seconds - shared


def run(db: starbit.Connection, sql: str) -> Run:
    start = time.perf_counter()
    rows = db.execute(sql).fetchall()
    return Run(time.perf_counter() - start, rows, getattr(db, "last_run", None))


def run_locally(db: starbit.Connection, sql: str) -> tuple[Run, float]:
    """A run on one thread, and how much faster two are: the most that this machine allows."""
    _, *rounds = (
        [run(db, f"{sql} SETTINGS threads = {threads}") for threads in (2, 1)] for _ in range(4)
    )
    return rounds[-1][1], statistics.median(one.seconds / two.seconds for two, one in rounds)


def figures(local: tuple[Run, float], one: list[Run], two: list[Run]) -> dict[str, str]:
    alone, pair = (statistics.median(r.seconds for r in runs) for runs in (one, two))
    serial = statistics.median(r.serial_seconds / r.seconds for r in one)
    speed_ups = [a.seconds / b.seconds for a, b in zip(one, two, strict=True)]
    implied = 2 / statistics.median(speed_ups) - 1
    moved = [statistics.median(r.bytes_moved for r in runs) / 1e6 for runs in (one, two)]
    table = {
        "local, 1 thread, s": f"{local[0].seconds:.2f}",
        "local, speed-up of 2 threads": f"{local[1]:.2f}",
        "1 worker, s": f"{alone:.2f}",
        "2 workers, s": f"{pair:.2f}",
        "speed-up": f"{statistics.median(speed_ups):.2f}",
        "its range over the rounds": f"{min(speed_ups):.2f} to {max(speed_ups):.2f}",
        "serial share, from the tasks' times": f"{serial:.1%}",
        "serial share, implied by the speed-up": f"{implied:.1%}",
        "MB moved, 1 worker": f"{moved[0]:.1f}",
        "MB moved, 2 workers": f"{moved[1]:.1f}",
    }
    for count in PROJECTED_REPLICAS:
        low, high = sorted(1 / (max(s, 0) + (1 - max(s, 0)) / count) for s in (serial, implied))
        table[f"projection: speed-up of {count}"] = f"{low:.1f} to {high:.1f}"
        growth = (moved[1] - moved[0]) * (count - 1)
        table[f"projection: MB moved with {count}"] = f"{moved[0] + growth:.0f}"
    return table


def measure(path: Path, one: Client, two: Client, runs: int) -> bool:
    """The clusters take turns, after two rounds that warm their caches. Nothing is forced."""
    with starbit.connect(path) as db:  # Closed at once, as the workers need the memory.
        local = {name: run_locally(db, sql) for name, sql in QUERIES.items()}
    connections = [starbit.dask.connect(client, path) for client in (one, two)]
    for connection in connections:
        connection.execute("SET threads = 1")
    columns, agree = {}, True
    for name, sql in QUERIES.items():
        announce(f"Timing {name}")
        _, _, *rounds = ([run(db, sql) for db in connections] for _ in range(runs + 2))
        agree &= all(each.rows == local[name][0].rows for both in rounds for each in both)
        columns[name] = figures(local[name], *map(list, zip(*rounds, strict=True)))
    labels = next(iter(columns.values()))
    rows = [[label, *(column[label] for column in columns.values())] for label in labels]
    print(f"{describe_machine()}; median of {runs}")
    print(markdown_table(["", *columns], rows, numbers=True))
    print("All answers agree." if agree else "The answers differ.")
    return agree
