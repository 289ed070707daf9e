import statistics
import time

from bounds import MEMORY_LIMIT, SHAPES, Case, Shape, for_database
from driver.engines import Starbit, ms_since
from driver.figures import Figures
from driver.lab import Lab, announce
from driver.workload import Workload

STATE = """SELECT name, rows, primary_key FROM system.tables
           UNION ALL SELECT name, logged_keys, table_name FROM system.indexes
           UNION ALL SELECT name, position, table_name FROM system.columns ORDER BY ALL"""
COLUMNS = ["whole, ms", "stopped", "most ms past the timeout", "finished late, ms"]


def run_with_timeout(engine: Starbit, sql: str, timeout_ms: float) -> tuple[float, bool]:
    """The statement's milliseconds, and whether its timeout stopped it. A timeout of 0 is none."""
    from starbit import QueryCancelledError

    engine.write(f"SET timeout = '{timeout_ms:.3f}ms'")
    start = time.perf_counter()
    try:
        cursor = engine.connection.execute(sql)
        while cursor.description and cursor.fetchmany(256):
            pass
    except QueryCancelledError:
        return ms_since(start), True
    return ms_since(start), False


def run_case(
    lab: Lab, shape: Shape, case: Case, timeout_ms: float, faults: list[str]
) -> tuple[float, bool]:
    """Times the case's last statement, on a copy of the database."""
    *earlier, last = case.sql.removesuffix("; COMMIT").split("; ")
    with shape.copy("timed") as path, Starbit(path, lab.threads, lab.programs) as engine:
        for sql in [f"SET memory_limit = '{lab.options.memory_limit}'", *earlier]:
            engine.write(sql)
        before = engine.run(STATE).answer if case.outcome_sql else None
        ms, stopped = run_with_timeout(engine, for_database(last, path), timeout_ms)
        if stopped:
            engine.write("SET timeout = 0")
            if before is not None and engine.run(STATE).answer != before:
                faults.append(f"{case.name}: it was stopped, and yet changed the database.")
            if list(path.parent.glob("output*")):
                faults.append(f"{case.name}: it was stopped, and yet left a file.")
        return ms, stopped


def measure(lab: Lab) -> Figures:
    figures, points = Figures(COLUMNS, unit=""), lab.options.points
    delays: list[float] = []
    for name in SHAPES:
        with lab.scratch() as folder:
            shape = Shape(name, folder)
            cases = [c for c in shape.cases if any(t in c.name for t in lab.options.cases or [""])]
            if cases:
                announce(f"Stopping the cases of {name}")
                shape.build(lab.programs / "starbit")
            for case in cases:
                whole_ms, _ = run_case(lab, shape, case, 0, figures.faults)
                stops: list[float] = []
                finishes = [0.0]
                for point in range(points):
                    timeout_ms = whole_ms * (point + 0.5) / points
                    ms, stopped = run_case(lab, shape, case, timeout_ms, figures.faults)
                    (stops if stopped else finishes).append(ms - timeout_ms)
                delays += stops
                row = [whole_ms, len(stops), max(stops, default=0), max(finishes)]
                figures.rows[case.name] = dict(zip(COLUMNS, row, strict=True))
    figures.details = {"stops": len(delays), "over 100 ms": sum(ms > 100 for ms in delays)}
    if delays:
        figures.details |= {"median, ms": statistics.median(delays), "most, ms": max(delays)}
    return figures


WORKLOAD = Workload(
    "stops",
    "Stopping every kind of statement",
    "Each case of `bench/bounds` runs once in full, and then with timeouts spread over its time, "
    "each on a newly opened database. A statement that was stopped must have changed nothing.",
    measure,
    peers=(),
    packages=("starbit", "pyarrow"),
    options={"cases": [], "points": 5, "memory_limit": MEMORY_LIMIT},
)
