#!/usr/bin/env python3
"""Compares Starbit with DuckDB on random snowflake schemas.

A round builds one database from its seed, in plain SQL: two facts, a history table, five
dimensions, join and bitmap indexes, and CLUSTER BY. It then runs COUNT queries, with writes between
them. Each query runs under the default settings and under random others. A difference is shrunk and
printed, and the script that leads to it is saved as FOLDER/SEED-N.sql. The exit status is then 1.
"""

import argparse
import collections
import concurrent.futures
import faulthandler
import functools
import multiprocessing
import os
import pathlib
import sys
import tempfile

os.environ.setdefault("POLARS_MAX_THREADS", "1")
os.environ.setdefault("STARBIT_CHECK_PLANS", "1")

import starbit
from star.round import Round


def run_round(options, seed):
    faulthandler.enable()
    tally = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        one = Round(seed, pathlib.Path(folder), options, tally)
        try:
            one.run()
        except starbit.Error as error:
            one.report(one.script.pop(), f"an error: {error}"[:300])
        one.star.close()
    return tally


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int, help="queries in a round")
    parser.add_argument("--rounds", type=int, default=1, help="with the seeds that follow SEED")
    parser.add_argument("--jobs", type=int, default=1, help="rounds that run at a time")
    parser.add_argument(
        "--settings", type=int, help="at most so many for a query (default: up to 12)"
    )
    parser.add_argument(
        "--large",
        type=float,
        default=0.5,
        metavar="SHARE",
        help="of the rounds, whose fact has 70,000 to 300,000 rows and not 3,000 to 30,000",
    )
    parser.add_argument("--out", type=pathlib.Path, default="build/fuzz-failures", metavar="FOLDER")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.rounds)
    print(f"seeds {seeds[0]} to {seeds[-1]}", flush=True)
    run = functools.partial(run_round, options)
    with concurrent.futures.ProcessPoolExecutor(
        options.jobs, multiprocessing.get_context("spawn")
    ) as pool:
        tally = sum((pool.map if options.jobs > 1 else map)(run, seeds), collections.Counter())
    for name, count in sorted(tally.items()):
        print(f"{count:8} {name}")
    return int(tally["DIFFERENCES"] > 0 or tally["queries"] == 0)


if __name__ == "__main__":
    sys.exit(main())
