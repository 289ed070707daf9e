import statistics

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Lab
from driver.workload import NOT_COMPARED, Verdict, Workload
from workloads import grouped

ONE_THREAD = "Starbit, 1 thread"
SLOW_QUERY_MS = 10


def measure(lab: Lab) -> Figures:
    queries = star.queries(lab) + grouped.queries(lab)
    settings = {ONE_THREAD: "threads = 1", STARBIT: f"threads = {lab.threads}"}
    contenders = lab.contenders(star.STANDARD)
    ours = contenders[STARBIT]
    figures = lab.compare_settings(ours, settings, queries, judge=contenders.get(DUCKDB, ours))
    figures.ratios = {"speed-up": list(settings)}
    times = {name: row.get(ONE_THREAD, 0) for name, row in figures.rows.items()}
    least = min(SLOW_QUERY_MS, max(times.values(), default=0))  # At a small scale, the slowest do.
    figures.rows = {name: row for name, row in figures.rows.items() if times[name] >= least}
    return figures


def check(figures: Figures) -> Verdict:
    if not (ratios := figures.ratio(ONE_THREAD, STARBIT).values()):
        return NOT_COMPARED
    mean = statistics.geometric_mean(ratios)
    return Verdict(f"{mean:.2f} times one thread; least {min(ratios):.2f}", mean >= 1.8)


WORKLOAD = Workload(
    "scaling",
    "All threads against one",
    "Those SSB and grouped queries that take Starbit over 10 ms on one thread. One process runs "
    "them all on one thread and on all, in turns.",
    measure,
    "1.8 times with 2 threads",
    check,
)
