import os
import statistics
from dataclasses import dataclass

from driver.answers import difference
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Lab, announce
from driver.workload import Verdict, Workload

COMMITS_PER_TURN, UPSERTS_PER_TURN, UPSERT_ROWS = 60, 3, 1000
CREATE = "CREATE TABLE t (k BIGINT, note VARCHAR)"
MEANS = {STARBIT: "Starbit, mean", DUCKDB: "DuckDB, mean"}


@dataclass(frozen=True)
class Case:
    name: str
    setup: str  # What only Starbit can say is in braces.
    statements: list[str]  # They write to `t`.


def cases(lab: Lab) -> list[Case]:
    parts, tables, rows = lab.options.parts, lab.options.tables, lab.options.rows
    inserts = [f"INSERT INTO t VALUES ({i}, 'new')" for i in range(lab.runs * COMMITS_PER_TURN)]
    many_parts = f"CREATE TABLE u {{PARTITION BY k}} AS SELECT range AS k FROM range({parts})"
    many_tables = "".join(
        f"CREATE TABLE u{i} (a INT, b VARCHAR, c DOUBLE, d DATE, e BIGINT);"
        f"INSERT INTO u{i} (a) VALUES ({i});"
        for i in range(tables)
    )
    keyed = (
        "CREATE TABLE t (k BIGINT PRIMARY KEY, note VARCHAR);"
        f"INSERT INTO t SELECT range, 'old' FROM range({rows})"
    )
    step = max(1, rows // 900)  # Nine keys in ten exist, and they lie all over the table.
    upserts = [
        f"INSERT INTO t SELECT range * {step} + {i}, 'new {i}' FROM range({UPSERT_ROWS}) "
        "ON CONFLICT (k) DO UPDATE SET note = excluded.note"
        for i in range(lab.runs * UPSERTS_PER_TURN)
    ]
    return [
        Case("one row", CREATE, inserts),
        Case(f"one row, beside {parts:,} parts", f"{CREATE}; {many_parts}", inserts),
        Case(
            f"one row, beside {tables:,} tables", f"BEGIN; {many_tables} {CREATE}; COMMIT", inserts
        ),
        Case(f"upsert of {UPSERT_ROWS:,} rows into {rows:,}", keyed, upserts),
    ]


def measure(lab: Lab) -> Figures:
    figures = Figures.against_duckdb(*MEANS.values(), unit="ms")
    for case in cases(lab):
        announce(f"Committing {case.name}")
        times: dict[str, list[float]] = {STARBIT: [], DUCKDB: []}
        with lab.scratch_pair() as (ours, theirs):
            ours.write(case.setup.replace("{", "").replace("}", ""))
            theirs.prepare(case.setup.replace("{PARTITION BY k}", ""))
            os.sync()
            size = len(case.statements) // lab.runs
            for start in range(0, len(case.statements), size):
                for engine in (theirs, ours):
                    times[engine.label] += map(engine.write, case.statements[start : start + size])
            sql = "SELECT note, count(*), sum(k) FROM t GROUP BY note"
            ours.close()  # What is compared has then come from the disk.
            if found := difference(sql, ours.run(sql), theirs.run(sql)):
                figures.faults.append(f"{case.name}: Starbit gives {found}.")
        row = figures.rows[case.name] = {}
        for label, mean in MEANS.items():
            row[label] = round(statistics.median(times[label]), 4)
            row[mean] = round(statistics.fmean(times[label]), 4)
    return figures


def check(figures: Figures) -> Verdict:
    alone, parts, tables, upsert = figures.rows.values()
    one, beside = (
        alone[STARBIT] / alone[DUCKDB],
        max(parts[STARBIT], tables[STARBIT]) / alone[DUCKDB],
    )
    many = upsert[STARBIT] / upsert[DUCKDB]
    return Verdict(
        f"of DuckDB's time: one row {one:.2f}, beside many parts or tables {beside:.2f}, "
        f"an upsert {many:.2f}",
        one <= 1 and beside <= 1.5 and many <= 1,
    )


WORKLOAD = Workload(
    "commits",
    "Small commits, synced",
    "Each statement commits and syncs, as both engines do by default, and is timed round the call "
    f"in Python. A run is {COMMITS_PER_TURN} one-row inserts or {UPSERTS_PER_TURN} upserts, and "
    "the engines take turns at the runs. The first columns are medians; the means also show "
    "checkpoints and merges. The many parts belong to another table, which DuckDB holds "
    "unpartitioned. Their target, like that of the many tables, refers to DuckDB's commit in the "
    "first row. Nine in ten of an upsert's keys exist, spread over the whole primary key. The "
    "tables are compared afterwards.",
    measure,
    "at most 1, 1.5 and 1 of DuckDB's time",
    check,
    peers=("duckdb",),
    packages=("starbit",),
    options={"parts": 10_000, "tables": 2000, "rows": 4_000_000},
)
