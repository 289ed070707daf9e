#!/usr/bin/env python3
"""Measures nested-loop joins against DuckDB and chDB, a join that spills, and timeouts.

Every answer is compared with the peers' or with one that is computed here.

Example: bench/joins.py loops spill timeouts --threads 2 --work-dir build/joins
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from compare import VENV, restart_with_peers
from engines import ROOT, ClickHouse, DuckDb, Peer, Rows, Setup

# What to select, and the condition on the pairs.
LOOPS = [
    ("count(*)", "(a.number + b.number) % 7 = 0"),
    ("count(*)", "a.number + b.number < 20000 OR a.number = b.number"),
    ("sum(a.number * b.number)", "(a.number + b.number) % 7 = 0"),
    ("count(*)", "greatest(a.number, b.number) % 7 = 0"),
]

GROUPS = (
    "SELECT l.tag, sum(r.amount) AS total FROM left_rows l JOIN right_rows r ON l.id = r.id "
    "GROUP BY l.tag"
)

# Each runs for seconds, in a different operator.
SLOW_QUERIES = {
    "hash join": "SELECT count(*) FROM left_rows l JOIN right_rows r ON l.id = r.id",
    "nested loops": "SELECT count(*) FROM left_rows l, numbers(100000) WHERE (id + number) % 7 = 0",
    "aggregation": "SELECT count(*) FROM (SELECT id, tag FROM left_rows GROUP BY id, tag)",
    "sort": "SELECT id FROM left_rows ORDER BY tag, id DESC OFFSET 1000000000",
    "window": "SELECT max(n) FROM "
    "(SELECT rank() OVER (PARTITION BY id % 1000 ORDER BY id) AS n FROM left_rows)",
}


@dataclass(frozen=True)
class Outcome:
    milliseconds: list[float]  # Of each statement.
    rows: Rows
    resident_bytes: int


@dataclass(frozen=True)
class Starbit:
    setup: Setup
    database: Path

    def command(self, *statements: str) -> list[str]:
        script = "; ".join([f"SET threads = {self.setup.threads}", *statements])
        options = ["--format=tsv", "--no-header", "--timer", "-c", script]
        return [str(self.setup.programs / "starbit"), "sql", str(self.database), *options]

    def milliseconds_to_timeout(self, settings: list[str], sql: str) -> float | None:
        """From the report on the last setting to the error; None if the query ends first."""
        command = self.command(*settings, sql)
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            start = time.perf_counter()
            for line in process.stderr or []:
                if b"its timeout" in line:
                    return 1000 * (time.perf_counter() - start)
                start = time.perf_counter()
        if process.returncode != 0:
            raise OSError(f"starbit failed on {sql}")
        return None

    def run(self, *statements: str) -> Outcome:
        command = self.command(*statements)
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(command, stdout=output, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            rows = [line.split("\t") for line in output.read().splitlines()]
            messages = errors.read()
        if process.returncode != 0:
            raise OSError(f"starbit failed: {messages.strip()}")
        times = [float(ms) for ms in re.findall(r"Time: ([0-9.]+) ms", messages)]
        return Outcome(times[1:], rows, usage.ru_maxrss * 1024)


def time_peer(peer: Peer, sql: str, runs: int) -> tuple[float, Rows]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        answer = peer.answer(sql)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), answer


def measure_loops(ours: Starbit, rows: int) -> bool:
    cross = ours.run("SELECT count(*) FROM numbers(1000000) a CROSS JOIN numbers(1000000) b")
    print(f"A cross join counts {cross.rows[0][0]} rows in {cross.milliseconds[0]:.1f} ms.")
    agreed = cross.rows == [[str(10**12)]]
    runs = ours.setup.runs
    print(f"\nNested loops over {rows} rows a side, median of {runs}")
    print(f"{'Starbit, ms':>12}{'pairs/s':>10}{'DuckDB, ms':>12}{'chDB, ms':>10}{'speed-up':>10}")
    with (
        tempfile.TemporaryDirectory(prefix="starbit-peers-") as folder,
        closing(DuckDb(ours.setup, Path(folder))) as duckdb,
        closing(ClickHouse(ours.setup, Path(folder) / "chdb")) as chdb,
    ):
        duckdb.execute("CREATE MACRO numbers(n) AS TABLE SELECT range AS number FROM range(n)")
        for selected, condition in LOOPS:
            sql = f"SELECT {selected} FROM numbers({rows}) a, numbers({rows}) b WHERE {condition}"
            outcome = ours.run(*[sql] * runs)
            ms = statistics.median(outcome.milliseconds)
            peers = [time_peer(peer, sql, runs) for peer in (duckdb, chdb)]
            same = all(answer == outcome.rows[:1] for _, answer in peers)
            agreed &= same
            print(
                f"{ms:12.0f}{1000 * rows**2 / ms:10.2g}{peers[0][0]:12.0f}{peers[1][0]:10.0f}"
                f"{min(peer_ms for peer_ms, _ in peers) / ms:10.1f}  {selected} WHERE {condition}"
                + ("" if same else "  ANSWERS DIFFER"),
                flush=True,
            )
    return agreed


def load_tables(ours: Starbit, rows: int) -> None:
    """Both tables have the same ids, far apart and in different orders. Two ids share a tag."""
    if ours.database.with_suffix(".loaded").exists():
        return
    scramble = "* 2654435761 % 1099511627776"  # Odd, so no two numbers give one id.
    ours.run(
        "DROP TABLE IF EXISTS left_rows",
        "DROP TABLE IF EXISTS right_rows",
        "CREATE TABLE left_rows (id BIGINT, tag BIGINT) ORDER BY (tag)",
        "CREATE TABLE right_rows (id BIGINT, amount BIGINT) ORDER BY (id)",
        f"INSERT INTO left_rows SELECT number {scramble}, number // 2 FROM numbers({rows})",
        f"INSERT INTO right_rows SELECT number {scramble}, number FROM numbers({rows})",
    )
    ours.database.with_suffix(".loaded").touch()


def measure_spill(ours: Starbit, rows: int, limit: str) -> bool:
    load_tables(ours, rows)
    # The group of tag t has the amounts 2t and 2t + 1.
    sql = f"SELECT count(*), sum(total), count(*) FILTER (total <> 4 * tag + 1) FROM ({GROUPS})"
    expected = [[str(rows // 2), str(rows * (rows - 1) // 2), "0"]]
    print(f"\nA join of two tables of {rows} rows, in {rows // 2} groups")
    print(f"{'memory_limit':>12}{'seconds':>9}{'resident, MB':>14}  answer")
    agreed = True
    for settings in ([f"SET memory_limit = '{limit}'"], []):
        outcome = ours.run(*settings, sql)
        agreed &= outcome.rows == expected
        print(
            f"{limit if settings else 'default':>12}{outcome.milliseconds[-1] / 1000:9.1f}"
            f"{outcome.resident_bytes / 1e6:14.0f}  "
            + ("right" if outcome.rows == expected else "WRONG"),
            flush=True,
        )
    return agreed


def measure_timeouts(ours: Starbit, rows: int, limit: str) -> bool:
    load_tables(ours, rows)
    timeouts = [100, 700, 1500]
    print("\nMilliseconds from the timeout to its error; - if the query ended first")
    print(f"{'timeout, ms':<28}" + "".join(f"{timeout:>7}" for timeout in timeouts))
    for name, sql in SLOW_QUERIES.items():
        for settings in ([], [f"SET memory_limit = '{limit}'"]):
            cells = []
            for timeout in timeouts:
                ms = ours.milliseconds_to_timeout([*settings, f"SET timeout = '{timeout}ms'"], sql)
                cells.append(f"{'-':>7}" if ms is None else f"{ms - timeout:7.0f}")
            print(f"{name + (', ' + limit if settings else ''):<28}{''.join(cells)}", flush=True)
    return True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=["loops", "spill", "timeouts"])
    parser.add_argument("--loop-rows", type=int, default=30_000, help="of each side")
    parser.add_argument("--table-rows", type=int, default=50_000_000, help="of each table")
    parser.add_argument("--memory-megabytes", type=int, default=512)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each nested loop")
    parser.add_argument("--work-dir", type=Path, help="keep the tables here, and reuse them")
    parser.add_argument("--programs", type=Path, help="use the starbit programs in this folder")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.runs, arguments.loop_rows, arguments.table_rows) < 1:
        parser.error("threads, runs and rows must be at least 1")
    if arguments.table_rows % 2 != 0:
        parser.error("--table-rows must be even")
    return arguments


def measure(arguments: argparse.Namespace, directory: Path) -> bool:
    directory.mkdir(parents=True, exist_ok=True)
    programs = (arguments.programs or ROOT / "build" / "release" / "bin").resolve()
    setup = Setup(programs, directory, 1, arguments.threads, arguments.runs)
    rows, limit = arguments.table_rows, f"{arguments.memory_megabytes}MB"
    ours = Starbit(setup, directory / f"tables-{rows}")
    parts = {
        "loops": lambda: measure_loops(ours, arguments.loop_rows),
        "spill": lambda: measure_spill(ours, rows, limit),
        "timeouts": lambda: measure_timeouts(ours, rows, limit),
    }
    outcomes = [parts[name]() for name in arguments.parts]
    return all(outcomes)


def main() -> int:
    arguments = parse_arguments()
    try:
        if "loops" in arguments.parts and Path(sys.prefix).resolve() != VENV.resolve():
            restart_with_peers(["duckdb", "chdb"])
        if arguments.programs is None:
            subprocess.run(["make", "-C", ROOT], check=True, stdout=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="starbit-joins-") as temporary:
            return 0 if measure(arguments, arguments.work_dir or Path(temporary)) else 1
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
