#!/usr/bin/env python3
"""Compares Starbit with DuckDB and ClickHouse (chDB), and writes the results as a page.

All get the same data, sort order and threads, and every answer is compared. The first run builds
Starbit and installs the peers into a virtual environment under build/.

Example: bench/compare.py ssb no-index --scale 10 --threads 2
"""

import argparse
import importlib.util
import os
import random
import subprocess
import sys
from pathlib import Path

from engines import ENGINES, PEERS, Setup
from star import page
from star.lab import Lab
from star.results import Figures, read_results, write_results
from star.stores import Stores, announce
from star.workloads import WORKLOADS

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / "build" / "peers"
TPC = "tpc"
NAMES = [*WORKLOADS, TPC]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"by default all: {', '.join(NAMES)}")
    add("--scale", type=float, default=1, help="6 million facts per unit; by default 1")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--runs", type=int, default=5, help="timed runs of each query; by default 5")
    add("--seed", type=int, default=random.randrange(10**6), help="for the queries' constants")
    add("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    add("--work-dir", type=Path, default=ROOT / "build" / "bench", help="keeps the databases")
    add("--reload", nargs="+", choices=list(ENGINES), default=[], help="load these afresh")
    add("--programs", type=Path, help="use the starbit programs in this folder")
    add(
        "--flights",
        type=Path,
        default=os.environ.get("STARBIT_FLIGHTS_DIR", ROOT.parent / "shared" / "flights"),
        help="the folder with the nycflights13 files",
    )
    add("--output", type=Path, help="update star.json, star.md and the charts in this folder")
    add("--page-only", action="store_true", help="measure nothing; write them from star.json")
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.runs < 1:
        parser.error("--threads and --runs must be at least 1")
    if unknown := [name for name in arguments.workloads if name not in NAMES]:
        parser.error(f"there is no workload {unknown[0]}; choose from {', '.join(NAMES)}")
    if arguments.page_only and not (arguments.output and (arguments.output / "star.json").exists()):
        parser.error("--page-only needs an --output that holds star.json")
    if "flights" in arguments.workloads and not arguments.flights.is_dir():
        parser.error(f"the flights files are not in {arguments.flights}; see --flights")
    return arguments


def restart_with_peers(packages: list[str]) -> None:
    """Replaces this process with one in the virtual environment, unless it has the packages."""
    if all(importlib.util.find_spec(package) for package in packages):
        return
    subprocess.run([ROOT / "scripts" / "make-venv", VENV, *packages], check=True)
    python = VENV / "bin" / "python"
    os.execv(python, [str(python), *sys.argv])


def publish(measured: dict[str, Figures], directory: Path) -> None:
    """Replaces the figures of these workloads, and keeps those of the others."""
    from star.charts import write_charts

    directory.mkdir(parents=True, exist_ok=True)
    known = read_results(directory / "star.json") | measured
    results = {name: known[name] for name in WORKLOADS if name in known}
    write_results(directory / "star.json", results)
    (directory / "star.md").write_text(page.render_page(results, write_charts(results, directory)))


def run_tpc(setup: Setup, work_directory: Path) -> bool:
    options = [f"--programs={setup.programs}", f"--work-dir={work_directory / TPC}"]
    options += [f"--threads={setup.threads}", f"--runs={setup.runs}"]
    command: list[str | Path] = [sys.executable, ROOT / "bench" / "tpc.py", *options]
    return subprocess.run(command, check=False).returncode == 0


def compare(arguments: argparse.Namespace) -> bool:
    """Returns whether Starbit answered every query, and rightly."""
    if arguments.programs is None:
        subprocess.run(["make", "-C", ROOT], check=True, stdout=sys.stderr)
    setup = Setup(
        programs=(arguments.programs or ROOT / "build" / "release" / "bin").resolve(),
        data=arguments.work_dir.resolve() / f"scale-{arguments.scale:g}" / "tbl",
        scale=arguments.scale,
        threads=arguments.threads,
        runs=arguments.runs,
    )
    stores = Stores(setup, arguments.flights.resolve())
    for engine in arguments.reload:
        stores.forget(engine)
    lab = Lab(stores, [peer for peer in PEERS if peer in arguments.peers], arguments.seed)
    print(f"Seed {lab.seed}", flush=True)

    names = arguments.workloads or NAMES
    results = {}
    for name in (name for name in WORKLOADS if name in names):
        if name == "flights" and not stores.flights_files.is_dir():
            announce(f"Skipping the flights, whose files are not in {stores.flights_files}")
            continue
        figures = results[name] = WORKLOADS[name].measure(lab)
        figures.conditions = lab.conditions
        print(f"\n{WORKLOADS[name].title}", *page.workload_blocks(name, figures), "", sep="\n")
        sys.stdout.flush()
        if arguments.output:
            publish({name: figures}, arguments.output)
    if results:
        print(page.conditions_table(results), page.summary_table(results), sep="\n\n", flush=True)
    tpc_agrees = TPC not in names or run_tpc(setup, arguments.work_dir.resolve())
    return tpc_agrees and not any(figures.faults for figures in results.values())


def main() -> int:
    arguments = parse_arguments()
    try:
        restart_with_peers(arguments.peers + (["matplotlib"] if arguments.output else []))
        if arguments.page_only:
            publish({}, arguments.output)
            return 0
        return 0 if compare(arguments) else 1
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
