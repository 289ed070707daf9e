#!/usr/bin/env python3
"""Times how soon statements stop at a timeout, and the first query after a dimension changes.

timeouts: runs each case of bench/bounds once in full, and then with timeouts spread over its time,
  each on a newly opened database. A statement that was stopped must have changed nothing.
inserts: adds one row at a time to a large dimension, with a query after each.

Example: PYTHONPATH=build/release/python bench/limits.py timeouts --memory-limit 128MB
"""

import argparse
import itertools
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import starbit
from bounds import MEMORY_LIMIT, SHAPES, Case, Shape, for_database

STATE = """SELECT name, rows, primary_key FROM system.tables
           UNION ALL SELECT name, logged_keys, table_name FROM system.indexes
           UNION ALL SELECT name, position, table_name FROM system.columns ORDER BY ALL"""
KEYS = {
    "sparse": ("BIGINT", "{} * 2654435761 % 1000000000039 * 1000003"),
    "text": ("VARCHAR", "'cust-' || {} * 2654435761 % 1000000000039"),
}
QUERIES = {
    "filter by a join index": "SELECT sum(v) FROM f JOIN d ON k = id WHERE class = 'c7'",
    "filter without one": "SELECT sum(v) FROM f JOIN d ON k = id WHERE size < 10",
    "group by an attribute": "SELECT class, sum(v) FROM f JOIN d ON k = id GROUP BY class",
    "names of a few rows": "SELECT v, name FROM f LEFT JOIN d ON k = id WHERE v % 10 = 0 LIMIT 9",
}


def time_statement(
    shape: Shape, case: Case, arguments: argparse.Namespace, timeout_ms: float
) -> tuple[float, bool]:
    """The milliseconds of the case's last statement, and whether its timeout stopped it."""
    *earlier, last = case.sql.removesuffix("; COMMIT").split("; ")
    with shape.copy("timed") as path, starbit.connect(path) as db:
        db.execute(f"SET threads = {arguments.threads}")
        db.execute(f"SET memory_limit = '{arguments.memory_limit}'")
        for sql in earlier:
            db.execute(sql)
        before = db.execute(STATE).fetchall() if case.outcome_sql else None
        db.execute(f"SET timeout = '{timeout_ms:.3f}ms'")
        start = time.perf_counter()
        try:
            cursor = db.execute(for_database(last, path))
            while cursor.description and cursor.fetchmany(256):
                pass
            return 1000 * (time.perf_counter() - start), False
        except starbit.QueryCancelledError:
            elapsed_ms = 1000 * (time.perf_counter() - start)
        db.execute("SET timeout = 0")
        if before is not None and db.execute(STATE).fetchall() != before:
            sys.exit(f"{case.name}: the statement was stopped, and yet changed the database")
        if list(path.parent.glob("output*")):
            sys.exit(f"{case.name}: the statement was stopped, and yet left a file")
        return elapsed_ms, True


def measure_timeouts(arguments: argparse.Namespace, directory: Path) -> None:
    print("| case | whole, ms | stopped | most ms past the timeout | finished late, ms |")
    print("| --- | ---: | ---: | ---: | ---: |")
    delays: list[float] = []
    for name in SHAPES:
        shape = Shape(name, directory)
        cases = [c for c in shape.cases if any(text in c.name for text in arguments.cases)]
        if not cases:
            continue
        shape.build(arguments.program)
        for case in cases:
            whole_ms, _ = time_statement(shape, case, arguments, 0)
            stopped: list[float] = []
            finished = [0.0]
            for point in range(arguments.points):
                timeout_ms = whole_ms * (point + 0.5) / arguments.points
                elapsed_ms, was_stopped = time_statement(shape, case, arguments, timeout_ms)
                (stopped if was_stopped else finished).append(elapsed_ms - timeout_ms)
            delays += stopped
            print(
                f"| {case.name} | {whole_ms:.0f} | {len(stopped)} | {max(stopped, default=0):.0f} "
                f"| {max(finished):.0f} |",
                flush=True,
            )
        shape.remove()
    print(
        f"\n{len(delays)} stops: median {statistics.median(delays):.1f} ms, most {max(delays):.0f} "
        f"ms, {sum(delay > 100 for delay in delays)} over 100 ms"
    )


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def time_query(db: starbit.Connection, sql: str) -> tuple[float, Sequence[Any]]:
    start = time.perf_counter()
    rows = db.execute(sql).fetchall()
    return 1000 * (time.perf_counter() - start), sorted(rows)


def measure_inserts(arguments: argparse.Namespace, directory: Path) -> None:
    print("| keys | query | usual, ms | after an insert: median | 99th percentile | most |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    rows, rounds = arguments.rows, arguments.rounds
    notes = []
    for kind in arguments.keys:
        key_type, key = KEYS[kind]
        add = f"""INSERT INTO d SELECT {key.format("n")}, 'c' || n % 200, n % 1000, 'name ' || n
                  FROM"""
        with starbit.connect(directory / kind) as db:
            # Some facts wait for each of the new rows.
            db.execute(f"""
                CREATE TABLE d (id {key_type} PRIMARY KEY, class VARCHAR, size INT, name VARCHAR);
                {add} range({rows}) t(n);
                CREATE TABLE f AS SELECT range AS v, {key.format("n")} AS k FROM (
                  SELECT range, CASE WHEN range % 1000 = 999 THEN {rows} + range // 1000 % {rounds}
                                ELSE range * 7919 % {rows} END AS n FROM range(2000000));
                CREATE JOIN INDEX by_class ON f (d.class) FROM f JOIN d ON k = id""")
        with starbit.connect(directory / kind) as db:
            db.execute(f"SET threads = {arguments.threads}")
            usual = {
                name: statistics.median(time_query(db, sql)[0] for _ in range(11))
                for name, sql in QUERIES.items()
            }
            after: dict[str, list[float]] = {name: [] for name in QUERIES}
            resident = []
            for number, name in zip(range(rounds), itertools.cycle(QUERIES)):
                db.execute(f"{add} (SELECT {rows + number}::BIGINT AS n)")
                after[name].append(time_query(db, QUERIES[name])[0])
                resident.append(resident_mb())
            for name, sql in QUERIES.items():
                by_hash = time_query(db, f"{sql} SETTINGS join_strategy = 'hash'")[1]
                if "LIMIT" not in sql and time_query(db, sql)[1] != by_hash:
                    sys.exit(f"{kind} keys, {name}: the answer differs from a hash join's")
                times = sorted(after[name])
                print(
                    f"| {kind} | {name} | {usual[name]:.1f} | {statistics.median(times):.1f} "
                    f"| {times[len(times) * 99 // 100]:.1f} | {times[-1]:.1f} |",
                    flush=True,
                )
        marks = [len(QUERIES), rounds // 10, rounds // 2, rounds]
        figures = ", ".join(f"{resident[mark - 1]:.0f} MB after {mark}" for mark in marks)
        notes.append(f"Resident memory with {kind} keys: {figures} rounds.")
    print("", *notes, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--threads", type=int, default=2)
    commands = parser.add_subparsers(required=True)
    timeouts = commands.add_parser("timeouts")
    timeouts.add_argument("cases", nargs="*", default=[""], help="text in the names of the cases")
    timeouts.add_argument("--memory-limit", default=MEMORY_LIMIT, help="or DEFAULT")
    timeouts.add_argument("--points", type=int, default=5, help="timeouts for each case")
    program = Path(__file__).resolve().parents[1] / "build/release/bin/starbit"
    timeouts.add_argument("--program", type=Path, default=program)
    timeouts.set_defaults(measure=measure_timeouts)
    inserts = commands.add_parser("inserts")
    inserts.add_argument("--keys", nargs="+", choices=list(KEYS), default=list(KEYS))
    inserts.add_argument("--rows", type=int, default=10_000_000, help="of the dimension")
    inserts.add_argument("--rounds", type=int, default=1000)
    inserts.set_defaults(measure=measure_inserts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        arguments.measure(arguments, Path(directory))


if __name__ == "__main__":
    main()
