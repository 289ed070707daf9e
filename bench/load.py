#!/usr/bin/env python3
"""Times the load of the Star Schema Benchmark's lineorder.tbl in Starbit and in DuckDB.

Both sort it by the same key, with the same threads, and are timed to the exit of their process.
Starbit also maintains 11 join indexes. The tables' contents are compared.

Example: bench/load.py --scales 1 10 --threads 2 --work-dir build/ssb
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from compare import VENV, restart_with_peers
from engines import ROOT, SSB, Setup, Table, read_tables, sql_string
from star.stores import generate

RUN_IN_DUCKDB = """
import sys, duckdb
with duckdb.connect(sys.argv[1]) as connection:
    for row in connection.execute(sys.argv[2]).fetchall():
        print(*row, sep=",")
"""

Command = list[str | Path]


@dataclass(frozen=True)
class Load:
    seconds: float
    peak_bytes: int
    digest: str


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_load(load: Command, digest: Command) -> Load:
    start = time.perf_counter()
    with subprocess.Popen(load, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), load)
    return Load(seconds, usage.ru_maxrss * 1024, output_of(digest))


def digest_query(facts: Table) -> str:
    """Weighs each value by its row's line number, so that values must also stay in their rows."""
    terms = [
        f"SUM(CAST({f'LENGTH({name})' if kind == 'VARCHAR' else name} AS BIGINT) * lo_linenumber)"
        for name, kind in facts.columns.items()
    ]
    return f"SELECT COUNT(*), {', '.join(terms)} FROM {facts.name}"


def load_in_starbit(setup: Setup, directory: Path) -> Load:
    *dimensions, facts = read_tables()
    sql: Command = [setup.programs / "starbit", "sql", directory, "--format=csv", "--no-header"]

    def load(table: Table) -> Command:
        arguments: Command = [table.name, setup.data / table.file, f"--threads={setup.threads}"]
        return [setup.programs / "starbit", "load", directory, *arguments]

    for script in ("schema.sql", "indexes.sql"):
        output_of([*sql, "-f", SSB / script])
    for dimension in dimensions:
        output_of(load(dimension))
    return time_load(load(facts), [*sql, "-c", digest_query(facts)])


def load_in_duckdb(setup: Setup, directory: Path) -> Load:
    facts = read_tables()[-1]
    columns = {**facts.columns, "after_last_bar": "VARCHAR"}
    run: Command = [sys.executable, "-c", RUN_IN_DUCKDB, directory / "ssb.duckdb"]
    settings = f"SET threads = {setup.threads}; SET enable_progress_bar = false; "
    create = (
        f"CREATE TABLE {facts.name} AS SELECT {', '.join(facts.columns)} FROM read_csv("
        f"{sql_string(str(setup.data / facts.file))}, delim = '|', header = false, "
        f"auto_detect = false, columns = {columns}) ORDER BY {facts.sort_key}; CHECKPOINT"
    )
    return time_load([*run, settings + create], [*run, settings + digest_query(facts)])


def warm_up(file: Path) -> None:
    with file.open("rb") as stream:
        while stream.read(1 << 20):
            pass


def compare_at(setup: Setup, scratch: Path) -> float:
    """Prints one line of the report, and returns Starbit's time."""
    generate(setup)
    ours: list[Load] = []
    theirs: list[Load] = []
    for _ in range(setup.runs):
        for loads, load in ((ours, load_in_starbit), (theirs, load_in_duckdb)):
            warm_up(setup.data / read_tables()[-1].file)
            with tempfile.TemporaryDirectory(dir=scratch) as directory:
                loads.append(load(setup, Path(directory)))
    if len({load.digest for load in ours + theirs}) != 1:
        sys.exit(f"The tables differ:\n{ours[0].digest}{theirs[0].digest}")
    seconds = [statistics.median(load.seconds for load in loads) for loads in (ours, theirs)]
    peaks = [max(load.peak_bytes for load in loads) / 1e6 for loads in (ours, theirs)]
    print(
        f"scale {setup.scale:g}: Starbit {seconds[0]:.2f} s in {peaks[0]:.0f} MB, "
        f"DuckDB {seconds[1]:.2f} s in {peaks[1]:.0f} MB, ratio {seconds[1] / seconds[0]:.2f}",
        flush=True,
    )
    return seconds[0]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scales", type=float, nargs="+", default=[1])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3, help="loads of each, for the median")
    parser.add_argument("--work-dir", type=Path, help="keep the .tbl files here, and reuse them")
    parser.add_argument(
        "--programs", type=Path, help="use the starbit programs here, and this Python's duckdb"
    )
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.runs < 1:
        parser.error("--threads and --runs must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if arguments.programs is None:
        if Path(sys.prefix).resolve() != VENV.resolve():
            restart_with_peers(["duckdb"])
        subprocess.run(["make", "-C", ROOT], check=True, stdout=sys.stderr)
    programs = (arguments.programs or ROOT / "build" / "release" / "bin").resolve()
    version = output_of([sys.executable, "-c", RUN_IN_DUCKDB, ":memory:", "SELECT version()"])
    print(f"{arguments.threads} threads, median of {arguments.runs}, DuckDB {version.strip()}")
    with tempfile.TemporaryDirectory(prefix="starbit-load-") as temporary:
        scratch = Path(temporary)
        seconds = []
        for scale in arguments.scales:
            data = (arguments.work_dir or scratch).resolve() / f"scale-{scale:g}" / "tbl"
            setup = Setup(programs, data, scale, arguments.threads, arguments.runs)
            seconds.append(compare_at(setup, scratch))
    if len(seconds) > 1:
        growth = seconds[-1] / seconds[0]
        print(f"From the first scale to the last, Starbit's time grows {growth:.1f} times.")
    print("The tables agree.")


if __name__ == "__main__":
    main()
