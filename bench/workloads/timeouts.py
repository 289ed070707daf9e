from driver.figures import Figures
from driver.lab import Lab
from driver.workload import Workload
from workloads import spill
from workloads.stops import run_with_timeout

TIMEOUTS_MS = {f"at {ms} ms": ms for ms in (100, 700, 1500)}

# Each runs for seconds, in a different operator.
SLOW_QUERIES = {
    "hash join": "SELECT count(*) FROM left_rows l JOIN right_rows r ON l.id = r.id",
    "nested loops": "SELECT count(*) FROM left_rows l, numbers(100000) WHERE (id + number) % 7 = 0",
    "aggregation": "SELECT count(*) FROM (SELECT id, tag FROM left_rows GROUP BY id, tag)",
    "sort": "SELECT id FROM left_rows ORDER BY tag, id DESC OFFSET 1000000000",
    "window": "SELECT max(n) FROM "
    "(SELECT rank() OVER (PARTITION BY id % 1000 ORDER BY id) AS n FROM left_rows)",
}


def measure(lab: Lab) -> Figures:
    figures = Figures(list(TIMEOUTS_MS), unit="")
    for name, sql in SLOW_QUERIES.items():
        for limit in ("", f"{lab.options.memory_megabytes}MB"):
            row = figures.rows[f"{name}, {limit or 'default limit'}"] = {}
            for column, timeout_ms in TIMEOUTS_MS.items():
                with lab.starbit(spill.TABLES) as engine:
                    if limit:
                        engine.write(f"SET memory_limit = '{limit}'")
                    ms, stopped = run_with_timeout(engine, sql, timeout_ms)
                if stopped:
                    row[column] = ms - timeout_ms
    return figures


WORKLOAD = Workload(
    "timeouts",
    "Milliseconds from a timeout to its error",
    "On the tables of `spill`, newly opened. A query that ended first has no figure.",
    measure,
    peers=(),
    packages=("starbit",),
    options=spill.OPTIONS,
)
