import statistics
import sys
from pathlib import Path

from driver import star
from driver.answers import difference
from driver.engines import DUCKDB, STARBIT, Command, Run, measure_process
from driver.figures import Figures
from driver.lab import Lab
from driver.workload import Workload

CLUSTERED = "Starbit, clustered"
RUN_IN_DUCKDB = "import sys, duckdb; duckdb.connect(sys.argv[1]).execute(sys.argv[2]).close()"
FACTS = star.TABLES[star.FACTS]

# Weighs each value by its row's line number, so that values must also stay in their rows.
TERMS = ", ".join(
    f"SUM(CAST({f'LENGTH({name})' if kind == 'VARCHAR' else name} AS BIGINT) * lo_linenumber)"
    for name, kind in FACTS.columns.items()
)
DIGEST = f"SELECT COUNT(*), {TERMS} FROM {FACTS.name}"


def warm(file: Path) -> None:
    with file.open("rb") as stream:  # Into the page cache.
        while stream.read(1 << 20):
            pass


def measure(lab: Lab) -> Figures:
    figures, file = Figures.against_duckdb(CLUSTERED), star.tbl_file(lab, FACTS.name)
    figures.ratios["clustered ratio"] = [DUCKDB, CLUSTERED]
    loads: dict[str, list[tuple[float, float]]] = {label: [] for label in figures.columns}
    for _ in range(lab.runs):
        with lab.scratch_pair() as (ours, theirs):
            ours.prepare(star.SCHEMA + star.INDEXES)
            for table in star.FOREIGN_KEYS.values():
                ours.load_file(table, star.tbl_file(lab, table))
            theirs.path.mkdir()
            sql = f"{theirs.settings}; {FACTS.load_in_duckdb(file)}; CHECKPOINT"
            commands: dict[str, Command] = {
                DUCKDB: [sys.executable, "-c", RUN_IN_DUCKDB, theirs.file, sql],
                STARBIT: ours.load_command(FACTS.name, file),
            }
            for label, command in commands.items():
                warm(file)
                loads[label].append(measure_process(command))
            load_ms, load_peak = loads[STARBIT][-1]
            optimize = ours.sql_command(f"{star.CLUSTER_BY}; OPTIMIZE TABLE {FACTS.name}")
            ms, peak = measure_process(optimize)
            loads[CLUSTERED].append((load_ms + ms, max(load_peak, peak)))
            if found := difference(DIGEST, Run(answer=ours.look_up(DIGEST)), theirs.run(DIGEST)):
                figures.faults.append(f"The tables differ: {found}.")
    figures.rows = {
        "seconds": {e: statistics.median(ms for ms, _ in runs) / 1000 for e, runs in loads.items()},
        "resident, MB": {e: max(peak for _, peak in runs) for e, runs in loads.items()},
    }
    return figures


WORKLOAD = Workload(
    "load",
    "Loading SSB's facts",
    "Both engines load `lineorder.tbl` and sort it by the same key, and are timed to the exit of "
    "their process. Starbit also maintains 11 join indexes. Its "
    "clustered figure adds the `CLUSTER BY` of `clustered` and an `OPTIMIZE` "
    "after the load. The tables' contents are compared.",
    measure,
    peers=("duckdb",),
    options={"runs": 3},
)
