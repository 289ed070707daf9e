#!/usr/bin/env python3
"""Compares Starbit with DuckDB and ClickHouse (chDB) on the Star Schema Benchmark.

All get the same files, sort order and threads, and every answer is compared. The first run builds
Starbit and installs the peers into a virtual environment under build/.

Example: bench/compare.py --scale 10 --threads 2 --work-dir build/ssb
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from engines import ENGINES, Rows, Setup, Timing, read_queries

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / "build" / "peers"
PEERS = [name for name in ENGINES if name != "starbit"]


@dataclass(frozen=True)
class Outcome:
    version: str
    load_seconds: float
    load_is_reused: bool
    size_bytes: int
    timings: dict[str, Timing]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scale", type=float, default=1, help="6 million facts per unit")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each query")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--work-dir", type=Path, help="keep the files here, and reuse them")
    parser.add_argument(
        "--reload", nargs="+", choices=list(ENGINES), default=[], help="load these afresh"
    )
    parser.add_argument("--programs", type=Path, help="use the starbit programs in this folder")
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.runs < 1:
        parser.error("--threads and --runs must be at least 1")
    return arguments


def restart_with_peers(peers: list[str]) -> None:
    """Replaces this process with one in the virtual environment."""
    subprocess.run([ROOT / "scripts" / "make-venv", VENV, *peers], check=True)
    python = VENV / "bin" / "python"
    os.execv(python, [str(python), *sys.argv])


def generate(setup: Setup) -> None:
    if setup.data.exists():
        return
    print(f"Generating the data for scale {setup.scale:g}", file=sys.stderr)
    unfinished = setup.data.with_suffix(".unfinished")
    arguments = ["ssb", f"--scale={setup.scale}", f"--tbl-dir={unfinished}"]
    subprocess.run([setup.programs / "starbit-bench", *arguments], check=True)
    unfinished.rename(setup.data)


def measure(name: str, setup: Setup, *, reload: bool) -> Outcome:
    directory = setup.data.parent / name
    load_record = directory.with_suffix(".load-seconds")  # Exists once a load has finished.
    reuse = load_record.exists() and directory.exists() and not reload
    if not reuse:
        load_record.unlink(missing_ok=True)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        print(f"Loading {name}", file=sys.stderr)
        with closing(ENGINES[name](setup, directory)) as engine:
            start = time.perf_counter()
            engine.load()
            load_record.write_text(str(time.perf_counter() - start))

    print(f"Querying {name}", file=sys.stderr)
    with closing(ENGINES[name](setup, directory)) as engine:
        version, timings = engine.version(), engine.time_queries()
    size = sum(file.stat().st_size for file in directory.rglob("*") if file.is_file())
    return Outcome(version, float(load_record.read_text()), reuse, size, timings)


def same_answer(sql: str, ours: Rows, theirs: Rows) -> bool:
    """Whether the rows are the same, and in the same order wherever ORDER BY fixes it."""
    select_list = sql.partition("\nFROM")[0]
    names = [item.split()[-1] for item in select_list.split(",")]
    sort_names = re.findall(r"(\w+)(?: DESC)?", sql.partition("ORDER BY")[2])

    def sort_keys(rows: Rows) -> Rows:
        return [[row[names.index(name)] for name in sort_names] for row in rows]

    return sorted(ours) == sorted(theirs) and sort_keys(ours) == sort_keys(theirs)


def print_line(label: str, values: list[float]) -> None:
    """Prints Starbit's value, and then each peer's with its ratio to Starbit's."""
    peers = "".join(f"{value:12.2f}{value / values[0]:8.1f}x" for value in values[1:])
    print(f"{label:20}{values[0]:12.2f}{peers}")


def print_report(setup: Setup, outcomes: dict[str, Outcome]) -> None:
    print(f"\nScale {setup.scale:g}, {setup.threads} threads, warm, median of {setup.runs}")
    print(", ".join(f"{name} {outcome.version}" for name, outcome in outcomes.items()))
    first, *peers = outcomes
    print(f"\n{'':20}{first:>12}" + "".join(f"{name:>12}{'ratio':>9}" for name in peers))
    print_line("load, s", [outcome.load_seconds for outcome in outcomes.values()])
    print_line("size, MB", [outcome.size_bytes / 1e6 for outcome in outcomes.values()])
    times = {
        query: [outcome.timings[query].median_ms for outcome in outcomes.values()]
        for query in read_queries()
    }
    for query, values in times.items():
        print_line(f"{query}, ms", values)
    means = [statistics.geometric_mean(column) for column in zip(*times.values(), strict=True)]
    print_line("geometric mean, ms", means)
    print("\nStarbit's load time and size include its 11 join indexes.")
    if reused := [name for name, outcome in outcomes.items() if outcome.load_is_reused]:
        print(f"These load times are from an earlier run: {', '.join(reused)}.")


def compare(arguments: argparse.Namespace, work_directory: Path) -> int:
    if arguments.programs is None:
        subprocess.run(["make", "-C", ROOT], check=True, stdout=sys.stderr)
    setup = Setup(
        programs=(arguments.programs or ROOT / "build" / "release" / "bin").resolve(),
        data=work_directory.resolve() / f"scale-{arguments.scale:g}" / "tbl",
        scale=arguments.scale,
        threads=arguments.threads,
        runs=arguments.runs,
    )
    generate(setup)
    outcomes = {
        name: measure(name, setup, reload=name in arguments.reload)
        for name in ["starbit", *arguments.peers]
    }
    print_report(setup, outcomes)

    ours = outcomes["starbit"].timings
    differences = [
        f"{query} in {peer}"
        for peer in arguments.peers
        for query, sql in read_queries().items()
        if not same_answer(sql, ours[query].answer, outcomes[peer].timings[query].answer)
    ]
    print(f"Answers differ: {', '.join(differences)}." if differences else "All answers agree.")
    return 1 if differences else 0


def main() -> int:
    arguments = parse_arguments()
    try:
        if Path(sys.prefix).resolve() != VENV.resolve():
            restart_with_peers(arguments.peers)
        with tempfile.TemporaryDirectory(prefix="starbit-compare-") as temporary:
            return compare(arguments, arguments.work_dir or Path(temporary))
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
