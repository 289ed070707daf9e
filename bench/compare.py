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

from engines import ENGINES, PEERS, ROOT, Setup
from star import page
from star.lab import Lab
from star.results import Figures, read_results, write_results
from star.stores import Stores, announce
from star.workloads import WORKLOADS
from tpc_suites import SUITES

VENV = ROOT / "build" / "peers"
TPC = "tpc"  # Both suites.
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
    add("--page", type=Path, help="with --output, write the page here in place of star.md")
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
    if arguments.page and not arguments.output:
        parser.error("--page needs an --output")
    arguments.workloads = arguments.workloads or NAMES
    if TPC in arguments.workloads:
        arguments.workloads = [*arguments.workloads, *SUITES]
    return arguments


def restart_with_peers(packages: list[str]) -> None:
    """Replaces this process with one in the virtual environment, unless it has the packages."""
    if all(importlib.util.find_spec(package) for package in packages):
        return
    subprocess.run([ROOT / "scripts" / "make-venv", VENV, *packages], check=True)
    python = VENV / "bin" / "python"
    os.execv(python, [str(python), *sys.argv])


def publish(measured: dict[str, Figures], directory: Path, file: Path | None) -> None:
    """Replaces the figures of these workloads, and keeps those of the others."""
    from star.charts import write_charts

    directory.mkdir(parents=True, exist_ok=True)
    known = read_results(directory / "star.json") | measured
    results = {name: known[name] for name in WORKLOADS if name in known}
    write_results(directory / "star.json", results)
    file = file or directory / "star.md"
    charts = write_charts(results, directory)
    file.write_text(
        page.render_page(results, charts, Path(os.path.relpath(directory, file.parent)))
    )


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

    results = {}
    for name in (name for name in WORKLOADS if name in arguments.workloads):
        if name == "flights" and not stores.flights_files.is_dir():
            announce(f"Skipping the flights, whose files are not in {stores.flights_files}")
            continue
        figures = results[name] = WORKLOADS[name].measure(lab)
        figures.conditions = lab.conditions
        print(f"\n{WORKLOADS[name].title}", *page.workload_blocks(name, figures), "", sep="\n")
        sys.stdout.flush()
        if arguments.output:
            publish({name: figures}, arguments.output, arguments.page)
    if results:
        print(page.conditions_table(results), page.summary_table(results), sep="\n\n", flush=True)
    return not any(figures.faults for figures in results.values())


def main() -> int:
    arguments = parse_arguments()
    try:
        packages = {*arguments.peers, *(["matplotlib"] if arguments.output else [])}
        needs_duckdb = any(name in arguments.workloads for name in [*SUITES, "retail", "pitfalls"])
        restart_with_peers(sorted(packages | ({"duckdb"} if needs_duckdb else set())))
        if arguments.page_only:
            publish({}, arguments.output, arguments.page)
            return 0
        return 0 if compare(arguments) else 1
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
