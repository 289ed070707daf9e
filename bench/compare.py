#!/usr/bin/env python3
"""Compares Starbit with DuckDB and ClickHouse (chDB), and writes the results as a page.

All get the same data, sort order and threads, and every answer is compared. The first run builds
Starbit and installs the peers into a virtual environment under build/.

Example: bench/compare.py ssb no-index --scale 10 --threads 2
"""

import importlib.util
import os
import subprocess
import sys
from argparse import Namespace

from driver import report
from driver.command_line import parse_arguments
from driver.engines import PEERS, ROOT
from driver.lab import Lab, Timings, announce, describe_run
from driver.workload import COMMON_OPTIONS, Skipped, Workload
from workloads import WORKLOADS

VENV = ROOT / "build" / "peers"


def restart_with(packages: set[str]) -> None:
    """Replaces this process with one in the virtual environment, unless it has the packages."""
    if all(importlib.util.find_spec(package) for package in packages):
        return
    subprocess.run([ROOT / "scripts" / "make-venv", VENV, *sorted(packages)], check=True)
    python = VENV / "bin" / "python"
    os.execv(python, [str(python), *sys.argv])


def find_starbit(arguments: Namespace, with_package: bool) -> None:
    """Builds it, unless --programs is given. A build has the Python package beside the programs."""
    if arguments.programs is None:
        target = "python" if with_package else "all"
        subprocess.run(["make", "-C", ROOT, target], check=True, stdout=sys.stderr)
        arguments.programs = ROOT / "build" / "release" / "bin"
    sys.path.insert(0, str(arguments.programs.parent / "python"))
    if with_package and not importlib.util.find_spec("starbit"):
        raise OSError(f"Starbit's Python package is neither installed nor in {sys.path[0]}")


def measure(arguments: Namespace, workloads: list[Workload], peers: list[str]) -> bool:
    """Returns whether Starbit answered every query, and rightly."""
    results, timings = {}, Timings()
    whole = Lab(arguments, peers, timings)
    for engine in arguments.reload:
        whole.forget(engine)
        for record in whole.work_dir.glob(f"tpc/*/loaded-{engine}"):
            record.unlink()
    conditions = describe_run(whole)
    print(f"Seed {whole.seed}", flush=True)
    for workload in workloads:
        options = Namespace(**COMMON_OPTIONS | workload.options | vars(arguments))
        lab = Lab(options, workload.peers_among(arguments.peers), timings)
        try:
            figures = results[workload.name] = workload.measure(lab)
        except Skipped as reason:
            announce(f"Skipping {workload.name}: {reason}")
            continue
        figures.conditions = conditions | {"runs": str(lab.runs)}
        print(f"\n{workload.title}", *report.tables(workload, figures), sep="\n\n", flush=True)
        if arguments.output:
            report.publish(WORKLOADS, {workload.name: figures}, arguments.output, arguments.page)
    if results:
        print("", report.conditions_table(results), report.summary(WORKLOADS, results), sep="\n\n")
    return not any(figures.faults for figures in results.values())


def main() -> int:
    arguments = parse_arguments(WORKLOADS, __doc__)
    workloads = [WORKLOADS[name] for name in arguments.workloads]
    peers = [p for p in PEERS if any(p in each.peers_among(arguments.peers) for each in workloads)]
    packages = {*peers, *(package for each in workloads for package in each.packages)}
    plotting = {"matplotlib"} if arguments.output else set()
    try:
        if arguments.page_only:
            restart_with(plotting)
            report.publish(WORKLOADS, {}, arguments.output, arguments.page)
            return 0
        restart_with(packages - {"starbit"} | plotting)
        find_starbit(arguments, with_package="starbit" in packages)
        agreed = [
            measure(Namespace(**vars(arguments) | {"scale": scale}), workloads, peers)
            for scale in arguments.scales or [arguments.scale]
        ]
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
