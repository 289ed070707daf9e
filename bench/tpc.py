#!/usr/bin/env python3
"""Runs the 22 TPC-H and the 99 TPC-DS queries in Starbit and in DuckDB, and compares every answer.

The data and the query text come from DuckDB's generators at run time. The first run builds Starbit
and installs DuckDB into virtual environments under build/. These are not audited TPC results.

Example: bench/tpc.py --scale 1 --threads 2 --work-dir build/tpc
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from compare import restart_with_peers
from engines import ROOT
from tpc_answers import difference
from tpc_engines import DuckDb, Starbit, Suite
from tpc_suites import SUITES, get_suite, load


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--queries", nargs="+", type=int, help="only those with these numbers")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each query")
    parser.add_argument("--work-dir", type=Path, help="keep the files here, and reuse them")
    parser.add_argument("--programs", type=Path, help="use the starbit programs in this folder")
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.runs < 1 or not arguments.scale > 0:
        parser.error("--threads, --runs and --scale must be positive")
    return arguments


def compare(suite: Suite, ours: Starbit, theirs: DuckDb, arguments: argparse.Namespace) -> bool:
    """Prints a line for each query, and returns whether all answers agree."""
    print(f"{'query':>6}{'Starbit, ms':>14}{'DuckDB, ms':>14}{'ratio':>8}")
    times: dict[str, tuple[float, float]] = {}
    failed = []
    for number, sql in suite.queries.items():
        if arguments.queries and int(number) not in arguments.queries:
            continue
        a, b = ours.run(sql, arguments.runs), theirs.run(sql, arguments.runs)
        problem = a.error or difference(sql, b.column_names, a.answer, b.answer)
        if problem:
            failed.append(number)
            print(f"{number:>6}  FAILED: {problem!a}", flush=True)
            continue
        times[number] = (a.median_ms, b.median_ms)
        print_times(number, *times[number])
    if times:
        print_times("mean", *map(statistics.geometric_mean, zip(*times.values(), strict=True)))
        worst = max(times, key=lambda number: times[number][0] / times[number][1])
        print(f"The mean is geometric. The highest ratio is that of query {worst}.")
    print(f"{len(times)} answers agree" + (f"; not {', '.join(failed)}." if failed else "."))
    return not failed


def print_times(label: str, ours: float, theirs: float) -> None:
    print(f"{label:>6}{ours:14.1f}{theirs:14.1f}{ours / theirs:8.2f}", flush=True)


def run_suite(name: str, arguments: argparse.Namespace, work_directory: Path) -> bool:
    directory = work_directory.resolve() / f"{name}-{arguments.scale:g}"
    suite = get_suite(name, arguments.scale, directory / "data")
    programs = (arguments.programs or ROOT / "build" / "release" / "bin").resolve()
    ours = Starbit(directory / "starbit", arguments.threads, programs)
    with closing(DuckDb(directory / "peer.duckdb", arguments.threads)) as theirs:
        load(suite, ours)
        load(suite, theirs)
        print(
            f"\n{name}, scale {arguments.scale:g}, {arguments.threads} threads, warm, "
            f"median of {arguments.runs}, DuckDB {theirs.version}"
        )
        return compare(suite, ours, theirs, arguments)


def main() -> int:
    arguments = parse_arguments()
    try:
        restart_with_peers(["duckdb"])
        if arguments.programs is None:
            subprocess.run(["make", "-C", ROOT], check=True, stdout=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="starbit-tpc-") as temporary:
            work_directory = arguments.work_dir or Path(temporary)
            agreed = [run_suite(name, arguments, work_directory) for name in arguments.suites]
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
