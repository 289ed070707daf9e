from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab
from driver.workload import NOT_COMPARED, Verdict, Workload
from workloads import clustered, fresh

MOVE = (
    "UPDATE customer SET c_city = 'PERU     0', c_nation = 'PERU', c_region = 'AMERICA' "
    "WHERE c_custkey IN (SELECT c_custkey FROM customer WHERE c_region <> 'AMERICA' "
    "ORDER BY c_custkey LIMIT 100)"
)
APPEND = ";".join(
    [
        f"CREATE TABLE more AS FROM {star.FACTS} WHERE (lo_custkey + lo_partkey) % 100 = 0",
        *(f"INSERT INTO {star.FACTS} FROM more WHERE lo_suppkey % 100 = {i}" for i in range(100)),
        "DROP TABLE more",
    ]
)
STAGES = {"100 customers moved": ("moved", MOVE), "and 100 appends": ("appended", APPEND)}


def measure(lab: Lab) -> Figures:
    drawn = fresh.queries(lab)
    figures = lab.compare({STARBIT: clustered.OURS, DUCKDB: clustered.CONTENDERS[DUCKDB]}, drawn)
    figures.columns, figures.ratios = [STARBIT, *STAGES], {}
    for row in figures.rows.values():
        row.pop(DUCKDB, None)
    ours, theirs = star.CLUSTERED, star.STANDARD
    for label, (name, sql) in STAGES.items():
        ours, theirs = star.altered(name, sql, ours), star.altered(name, sql, theirs)
        contenders = {
            STARBIT: Contender("starbit", ours, in_python=True),
            DUCKDB: Contender("duckdb", theirs),
        }
        stage = lab.compare(contenders, drawn)
        figures.faults += stage.faults
        figures.ratios[f"{label}, ratio"] = [label, STARBIT]
        for query, row in stage.rows.items():
            if STARBIT in row:
                figures.rows[query][label] = row[STARBIT]
    return figures


def check(figures: Figures) -> Verdict:
    means = figures.geometric_means()
    if len(means) < len(figures.columns):
        return NOT_COMPARED
    ratios = [means[label] / means[STARBIT] for label in STAGES]
    return Verdict(" and ".join(f"{r:.2f}" for r in ratios) + " times as long", max(ratios) <= 1.5)


WORKLOAD = Workload(
    "clustered-changed",
    "SSB clustered, after writes",
    "As `clustered`, after 100 customers have moved to another region, and again after 100 appends "
    "of 1% more facts in all, each of which spans all dates. There is no `OPTIMIZE` after either. "
    "DuckDB gets the same writes, and checks the answers.",
    measure,
    "at most 1.5 times as long",
    check,
    peers=("duckdb",),
    packages=("starbit",),
    options={"runs": clustered.RUNS},
)
