#!/usr/bin/env python3
"""Times writes to the Star Schema Benchmark in Starbit, with its 11 join indexes, and in DuckDB.

Both sync every commit, get the same statements, and must give the same answers afterwards. Each
task starts from a copy of the databases that compare.py keeps in the work directory.

Example: bench/writes.py --scale 1 --work-dir build/ssb
"""

import argparse
import csv
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from compare import restart_with_peers
from engines import ROOT, DuckDb, Rows, Setup, read_queries, read_tables, sql_string
from star.answers import same_answer
from star.queries import sort_positions
from star.stores import STANDARD, Stores

BATCH_ROWS = 10_000
STAGED_BATCHES = 50
TABLES = {table.name: table for table in read_tables()}


class Shell:
    """A `starbit sql` process that stays open."""

    def __init__(self, setup: Setup, database: Path) -> None:
        self._process = subprocess.Popen(
            [setup.programs / "starbit", "sql", database, "--format=csv", "--no-header", "--timer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.run(f"SET threads = {setup.threads}")

    def run(self, sql: str) -> tuple[float, Rows]:
        """The statement's milliseconds, from its text to its commit or last row, and its rows."""
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print(f"{sql};", file=self._process.stdin, flush=True)
        lines: list[str] = []
        for line in self._process.stdout:
            if timer := re.match(r"Time: ([\d.]+) ms", line):
                return float(timer[1]), [row or ["NULL"] for row in csv.reader(lines)]
            lines.append(line)
        raise OSError(f"starbit has stopped: {''.join(lines)}")

    def query_times(self, runs: int) -> list[float]:
        """The median of each query, after a run to warm up."""
        return [
            statistics.median([self.run(sql)[0] for _ in range(runs + 1)][1:])
            for sql in read_queries().values()
        ]

    def close(self) -> None:
        self._process.communicate()


@dataclass(frozen=True)
class Pair:
    """The same data in both engines."""

    setup: Setup
    scratch: Path
    starbit: Shell
    duckdb: DuckDb

    def open_shell(self) -> closing[Shell]:
        return closing(Shell(self.setup, self.scratch / "starbit"))

    def time_duckdb(self, sql: str) -> float:
        start = time.perf_counter()
        self.duckdb.execute(sql)
        return 1000 * (time.perf_counter() - start)

    def time_both(self, statements: list[str]) -> tuple[list[float], list[float]]:
        """DuckDB goes first, so that Starbit's background work does not slow it."""
        theirs = [self.time_duckdb(sql) for sql in statements]
        return [self.starbit.run(sql)[0] for sql in statements], theirs

    def time_load(self, table: str, file: Path, *options: str) -> float:
        command: list[str | Path] = [
            self.setup.programs / "starbit",
            "load",
            self.scratch / "starbit",
            table,
            file,
        ]
        start = time.perf_counter()
        threads = f"--threads={self.setup.threads}"
        subprocess.run([*command, threads, *options], check=True, capture_output=True)
        return 1000 * (time.perf_counter() - start)

    def stage(self, name: str, columns: dict[str, str], lines: list[str]) -> Path:
        """Makes a .tbl file, and a table of its rows in both engines."""
        file = self.scratch / f"{name}.tbl"
        file.write_text("".join(lines))
        declared = ", ".join(f"{column} {kind}" for column, kind in columns.items())
        self.starbit.run(f"CREATE TABLE {name} ({declared})")
        self.time_load(name, file)
        self.duckdb.execute(f"CREATE TABLE {name} AS {select_from_file(file, columns)}")
        self.duckdb.execute("CHECKPOINT")
        return file

    def compare_answers(self) -> None:
        for name, sql in read_queries().items():
            ours, theirs = self.starbit.run(sql)[1], self.duckdb.answer(sql)
            if not same_answer(ours, theirs, sort_positions(sql)):
                raise OSError(f"the answers to {name} differ")


def select_from_file(file: Path, columns: dict[str, str]) -> str:
    fields = {**columns, "after_last_bar": "VARCHAR"}
    return (
        f"SELECT {', '.join(columns)} FROM read_csv({sql_string(str(file))}, delim = '|', "
        f"header = false, auto_detect = false, columns = {fields})"
    )


@contextmanager
def fresh_copies(setup: Setup) -> Iterator[Pair]:
    originals = setup.data.parent
    with tempfile.TemporaryDirectory(dir=originals) as name:
        scratch = Path(name)
        # Starbit never changes a file, so links will do. Its LOCK is made anew.
        unlocked = shutil.ignore_patterns("LOCK")
        shutil.copytree(
            originals / "starbit", scratch / "starbit", ignore=unlocked, copy_function=os.link
        )
        shutil.copytree(originals / "duckdb", scratch / "duckdb")
        os.sync()
        with (
            closing(Shell(setup, scratch / "starbit")) as starbit,
            closing(DuckDb(setup, scratch / "duckdb")) as duckdb,
        ):
            pair = Pair(setup, scratch, starbit, duckdb)
            yield pair
            pair.compare_answers()


def report(label: str, value: float, base_label: str, base: float) -> None:
    print(f"{label:58}{value:10.2f}  {base_label:12}{base:10.2f}{value / base:8.2f}x", flush=True)


def report_medians(label: str, ours: list[float], theirs: list[float]) -> None:
    report(f"{label}, ms", statistics.median(ours), "DuckDB", statistics.median(theirs))


def customer_moves(pair: Pair, count: int) -> list[str]:
    """Statements that each move 100 random customers to a random city."""
    customers = int(pair.duckdb.answer("SELECT count(*) FROM customer")[0][0])
    places = pair.duckdb.answer(
        "SELECT DISTINCT c_city, c_nation, c_region FROM customer ORDER BY c_city"
    )
    generator = random.Random(1)
    statements = []
    for _ in range(count):
        city, nation, region = map(sql_string, generator.choice(places))
        keys = generator.sample(range(1, customers + 1), min(100, customers))
        statements.append(
            f"UPDATE customer SET c_city = {city}, c_nation = {nation}, c_region = {region} "
            f"WHERE c_custkey IN ({', '.join(map(str, keys))})"
        )
    return statements


def update_customers(pair: Pair, _: argparse.Namespace) -> None:
    report_medians("Update of 100 customers", *pair.time_both(customer_moves(pair, 41)))


def query_while_pending(pair: Pair, _: argparse.Namespace) -> None:
    runs, mean = pair.setup.runs, statistics.geometric_mean
    first, *moves = customer_moves(pair, 101)

    def first_query() -> float:
        times = []
        for _ in range(5):
            with pair.open_shell() as shell:
                times.append(shell.run(read_queries()["Q3.2"])[0])
        return statistics.median(times)

    usual, usual_first = pair.starbit.query_times(runs), first_query()
    pair.time_both([first])
    pending = pair.starbit.query_times(runs)
    report(
        "Queries with one update pending, geometric mean, ms", mean(pending), "usual", mean(usual)
    )
    worst = max(zip(pending, usual, strict=True), key=lambda times: times[0] / times[1])
    report("  the query that it slows most, ms", worst[0], "usual", worst[1])
    report("  Q3.2 as the first query of a new process, ms", first_query(), "usual", usual_first)

    def keep_moving() -> None:
        with pair.open_shell() as shell:
            start = time.perf_counter()
            for i, sql in enumerate(moves):
                time.sleep(max(0, start + i / 10 - time.perf_counter()))
                shell.run(sql)

    writer = threading.Thread(target=keep_moving)
    writer.start()
    rounds = []
    while writer.is_alive():
        rounds.append([pair.starbit.run(sql)[0] for sql in read_queries().values()])
    for label, summary in (("medians", statistics.median), ("means", statistics.fmean)):
        busy = mean(summary(times) for times in zip(*rounds, strict=True))
        report(f"Queries during ten updates a second, of {label}, ms", busy, "usual", mean(usual))
    for sql in moves:
        pair.duckdb.execute(sql)


def overwrite_part(pair: Pair, _: argparse.Namespace) -> None:
    columns = TABLES["part"].columns
    lines = (pair.setup.data / "part.tbl").read_text().splitlines(keepends=True)
    changed = lines.copy()
    generator = random.Random(1)
    for i in generator.sample(range(len(lines)), len(lines) // 100):
        fields = lines[i].split("|")
        fields[2:5] = generator.choice(lines).split("|")[2:5]  # The three indexed attributes.
        changed[i] = "|".join(fields)
    files = [pair.stage("changed", columns, changed), pair.stage("original", columns, lines)] * 3

    def replace_in_duckdb(query: str) -> float:
        return pair.time_duckdb(f"CREATE OR REPLACE TABLE part AS {query}")

    queries = [f"SELECT * FROM {file.stem}" for file in files]
    theirs = [replace_in_duckdb(query) for query in queries]
    ours = [pair.starbit.run(f"INSERT OVERWRITE part {query}")[0] for query in queries]
    report_medians("Overwrite of part from a table, 1% changed", ours, theirs)
    theirs = [replace_in_duckdb(select_from_file(file, columns)) for file in files[:-1]]
    ours = [pair.time_load("part", file, "--overwrite") for file in files[:-1]]
    report_medians("Overwrite of part from a file, by a new process", ours, theirs)


def fact_appends(pair: Pair, count: int) -> list[str]:
    """The file of facts is in the order of their keys, so any run of it has random dates."""
    columns = TABLES["lineorder"].columns
    with (pair.setup.data / "lineorder.tbl").open() as file:
        facts = islice(file, BATCH_ROWS * STAGED_BATCHES)
        lines = [f"{i // BATCH_ROWS}|{line}" for i, line in enumerate(facts)]
    pair.stage("staged", {"batch": "INTEGER", **columns}, lines)
    batches = max(1, len(lines) // BATCH_ROWS)
    return [
        f"INSERT INTO lineorder SELECT {', '.join(columns)} FROM staged WHERE batch = {i % batches}"
        for i in range(count)
    ]


def append_facts(pair: Pair, _: argparse.Namespace) -> None:
    report_medians("Append of 10,000 facts", *pair.time_both(fact_appends(pair, 41)))


def stream_facts(pair: Pair, arguments: argparse.Namespace) -> None:
    statements = fact_appends(pair, arguments.appends)
    theirs = [pair.time_duckdb(sql) for sql in statements]
    start = time.perf_counter()
    with pair.open_shell() as writer:  # Closing it waits for its merges.
        ours = [writer.run(sql)[0] for sql in statements]
    total = time.perf_counter() - start
    report(f"{len(statements)} appends, merges included, s", total, "DuckDB", sum(theirs) / 1000)
    report_medians("  the median append", ours, theirs)
    report("  the slowest append, ms", max(ours), "DuckDB", max(theirs))

    def parts_and_time() -> tuple[int, float]:
        rows = pair.starbit.run("SELECT parts FROM system.tables WHERE name = 'lineorder'")[1]
        return int(rows[0][0]), statistics.geometric_mean(pair.starbit.query_times(pair.setup.runs))

    parts, streamed = parts_and_time()
    pair.compare_answers()
    pair.starbit.run("OPTIMIZE TABLE lineorder")
    merged_parts, merged = parts_and_time()
    report("  queries afterwards, geometric mean, ms", streamed, "optimized", merged)
    report("  parts", parts, "optimized", merged_parts)


TASKS: dict[str, Callable[[Pair, argparse.Namespace], None]] = {
    "update": update_customers,
    "pending": query_while_pending,
    "overwrite": overwrite_part,
    "append": append_facts,
    "stream": stream_facts,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scale", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=15, help="timed runs of each query")
    parser.add_argument("--tasks", nargs="+", choices=list(TASKS), default=list(TASKS))
    parser.add_argument("--appends", type=int, default=2000, help="in the task stream")
    parser.add_argument("--work-dir", type=Path, default=ROOT / "build" / "ssb")
    parser.add_argument("--programs", type=Path, help="use the starbit programs in this folder")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.runs, arguments.appends) < 1:
        parser.error("--threads, --runs and --appends must be at least 1")
    return arguments


def run_tasks(arguments: argparse.Namespace, scale: float) -> None:
    setup = Setup(
        programs=(arguments.programs or ROOT / "build" / "release" / "bin").resolve(),
        data=arguments.work_dir.resolve() / f"scale-{scale:g}" / "tbl",
        scale=scale,
        threads=arguments.threads,
        runs=arguments.runs,
    )
    for engine in ("starbit", "duckdb"):
        Stores(setup, flights_files=Path()).directory(engine, STANDARD)
    print(f"\nScale {scale:g}, {setup.threads} threads")
    for task in arguments.tasks:
        with fresh_copies(setup) as pair:
            TASKS[task](pair, arguments)
    print("All answers agree.")


def main() -> int:
    arguments = parse_arguments()
    try:
        restart_with_peers(["duckdb"])
        if arguments.programs is None:
            subprocess.run(["make", "-C", ROOT], check=True, stdout=sys.stderr)
        for scale in arguments.scale:
            run_tasks(arguments, scale)
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
