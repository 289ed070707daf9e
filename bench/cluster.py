#!/usr/bin/env python3
"""Runs queries on a Dask cluster of single-threaded workers, on this machine's loopback.

`answers` compares SSB, TPC-H, TPC-DS and the flights dashboard with a local connection, on 1, 2 and
4 workers. `scaling` times joins of two large facts on 1 and on 2, and projects to more.

The first run builds Starbit's Python package, and installs Dask, under build/.
"""

import argparse
import contextlib
import importlib.util
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from engines import ROOT

if TYPE_CHECKING:
    from distributed import Client

PARTS = ["answers", "scaling"]
RELEASE = ROOT / "build" / "release"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"by default all: {', '.join(PARTS)}")
    add("--scale", type=float, default=1, help="of SSB and TPC for `answers`; by default 1")
    add("--sales", type=int, default=400_000_000, help="the larger fact's rows for `scaling`")
    add("--runs", type=int, default=5, help="timed runs of each query; by default 5")
    add("--work-dir", type=Path, default=ROOT / "build" / "bench", help="keeps the databases")
    add(
        "--flights",
        type=Path,
        default=os.environ.get("STARBIT_FLIGHTS_DIR", ROOT.parent / "shared" / "flights"),
        help="the folder with the nycflights13 files",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(PARTS)}")
    if arguments.runs < 1 or arguments.sales < 1000 or not arguments.scale > 0:
        parser.error("--runs and --scale must be positive, and --sales at least 1000")
    return arguments


def restart_with_package() -> None:
    """Replaces this process with one that has Starbit and Dask, unless it has them."""
    if importlib.util.find_spec("starbit") and importlib.util.find_spec("distributed"):
        return
    subprocess.run(["make", "-C", ROOT, "python"], check=True, stdout=sys.stderr)
    python = ROOT / "build" / "python-tests" / "bin" / "python"
    os.execve(python, [str(python), *sys.argv], os.environ | {"PYTHONPATH": f"{RELEASE}/python"})


@contextlib.contextmanager
def start_cluster(workers: int) -> Iterator["Client"]:
    """Dask's defaults would listen on every interface. Its own sampling profiler and heartbeat are
    turned down, since the scheduler and idle workers share their cores with the timed ones.
    """
    import dask.config
    from distributed import Client, LocalCluster

    quiet = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
    with (
        dask.config.set(quiet),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            protocol="tcp",
            processes=True,
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def main() -> int:
    arguments = parse_arguments()
    try:
        restart_with_package()
        from replicas import answers, scaling

        parts, directory = arguments.parts or PARTS, arguments.work_dir.resolve()
        agree = True
        if "answers" in parts:
            suites = answers.load(arguments.scale, directory, RELEASE / "bin", arguments.flights)
            agree &= answers.compare(suites, start_cluster)
        if "scaling" in parts:
            path = scaling.load(arguments.sales, directory)
            with start_cluster(1) as one, start_cluster(2) as two:
                agree &= scaling.measure(path, one, two, arguments.runs)
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
