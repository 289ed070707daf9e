import itertools
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from driver.engines import Engine, Run, time_query
from driver.figures import Figures
from driver.lab import DataSet, Lab, announce, median_ms
from driver.workload import Workload
from workloads.cluster_answers import PACKAGES, start_cluster

if TYPE_CHECKING:
    from starbit.dask import RunReport

ClusterRun = tuple[Run, "RunReport | None"]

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


def fill(lab: Lab, engine: Engine) -> None:
    """A refund for every 20 sales, and a visit for every 2."""
    sales = max(1000, lab.options.sales)
    ticket = f"{{}} * 100000007 % {sales}"  # A prime shuffles them, so no join follows the order.
    engine.prepare(f"""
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


def place(lab: Lab, _: str) -> tuple[Path, Path]:
    path = lab.work_dir / f"facts-{lab.options.sales}"
    return path, path.with_suffix(".loaded")


def serial_share(run: Run, report: "RunReport | None") -> float:
    """For a run on one worker: all but the work that further workers would share. That is the
    time of the ranges, without what a step's first range spent on building joins.
    """
    shared = 0.0
    ranged = [task for task in (report.tasks if report else []) if task.morsels]
    for _, tasks in itertools.groupby(ranged, lambda task: task.step):
        (first, length), *others = ((task.seconds, len(task.morsels or ())) for task in tasks)
        seconds, morsels = map(sum, zip(*others or [(first, length)], strict=True))
        shared += min(first, seconds / morsels * length) + (seconds if others else 0)
    return 1 - 1000 * shared / run.ms


def run_locally(engine: Engine, sql: str) -> tuple[Run, float]:
    """A run on one thread, and how much faster two are: the most that this machine allows."""
    _, *rounds = ([engine.run(f"{sql} SETTINGS threads = {n}") for n in (2, 1)] for _ in range(4))
    return rounds[-1][1], median(one.ms / two.ms for two, one in rounds)


def summarize(one: list[ClusterRun], two: list[ClusterRun]) -> dict[str, float]:
    serial = median(serial_share(*each) for each in one)
    speed_ups = [a.ms / b.ms for (a, _), (b, _) in zip(one, two, strict=True)]
    implied = 2 / median(speed_ups) - 1
    moved = [median(r.bytes_moved if r else 0 for _, r in runs) / 1e6 for runs in (one, two)]
    table = {
        "1 worker, s": median_ms([run for run, _ in one]) / 1000,
        "2 workers, s": median_ms([run for run, _ in two]) / 1000,
        "speed-up": median(speed_ups),
        "its least over the rounds": min(speed_ups),
        "its most over the rounds": max(speed_ups),
        "serial share from the tasks' times, %": 100 * serial,
        "serial share implied by the speed-up, %": 100 * implied,
        "MB moved, 1 worker": moved[0],
        "MB moved, 2 workers": moved[1],
    }
    for count in PROJECTED_REPLICAS:
        low, high = sorted(1 / (max(s, 0) + (1 - max(s, 0)) / count) for s in (serial, implied))
        table[f"projected speed-up of {count}, from"] = low
        table[f"projected speed-up of {count}, to"] = high
        table[f"projected MB moved with {count}"] = moved[0] + (moved[1] - moved[0]) * (count - 1)
    return table


def measure(lab: Lab) -> Figures:
    import starbit.dask

    figures = Figures(list(QUERIES), unit="")
    # Closed at once, as the workers need the memory.
    with lab.starbit(DataSet("two large facts", fill, place=place)) as engine:
        local = {name: run_locally(engine, sql) for name, sql in QUERIES.items()}
    with (
        start_cluster(1) as one,
        start_cluster(2) as two,
        starbit.dask.connect(one, engine.path) as alone,
        starbit.dask.connect(two, engine.path) as pair,
    ):
        for db in (alone, pair):
            db.execute("SET threads = 1")
        for name, sql in QUERIES.items():
            announce(f"Timing {name}")
            _, _, *rounds = (
                [(time_query(db, sql), db.last_run) for db in (alone, pair)]
                for _ in range(lab.runs + 2)
            )
            run, speed_up = local[name]
            if any(each.answer != run.answer for both in rounds for each, _ in both):
                figures.faults.append(f"{name}: a cluster's answer differs from the local one.")
            column = {"local, 1 thread, s": run.ms / 1000, "local, speed-up of 2 threads": speed_up}
            column |= summarize([both[0] for both in rounds], [both[1] for both in rounds])
            for label, value in column.items():
                figures.rows.setdefault(label, {})[name] = value
    return figures


WORKLOAD = Workload(
    "cluster-scaling",
    "Two workers against one",
    "Joins of two large facts. The clusters take turns, after two rounds that warm their caches, "
    "and nothing is forced. The projected rows apply Amdahl's law, and are not measured.",
    measure,
    peers=(),
    packages=PACKAGES,
    options={"sales": 400_000_000},
)
