#!/usr/bin/env python3
"""Runs statements of every kind under a memory limit, each in a process of its own.

A case passes if it succeeds, stays within twice the limit of resident memory, and gives the answer
that it gives without a limit. The cases are in bench/bounds.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from bounds import MEMORY_LIMIT, SHAPES, Shape, for_database

MOST_RESIDENT_MB = 256
THREADS = 2


def run(program, database, sql):
    """The digest of the rows, and the peak of resident memory in MB."""
    sql = f"SET threads = {THREADS}; {for_database(sql, database)}"
    command = [program, "sql", database, "--format=csv", "--no-header", "-c", sql]
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors)
        rows = hashlib.file_digest(process.stdout, "sha256").digest()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"exit status {process.returncode}: {errors.read().strip()[-300:]}")
    return rows, usage.ru_maxrss * 1024 / 1e6


def run_case(program, shape, case, limit):
    with shape.copy(f"{shape.cases.index(case)}-{limit}") as database:
        steps = [case.sql] if case.outcome_sql is None else [case.sql, case.outcome_sql]
        runs = [run(program, database, f"SET memory_limit = '{limit}'; {sql}") for sql in steps]
    return [rows for rows, _ in runs], max(resident for _, resident in runs)


def passes(program, shape, case):
    start = time.monotonic()
    resident = 0
    try:
        rows, resident = run_case(program, shape, case, MEMORY_LIMIT)
        expected, _ = run_case(program, shape, case, "1TB")
        if rows != expected:
            fault = "the rows differ from those without a limit"
        elif rows[-1] == hashlib.sha256().digest():
            fault = "it shows no rows"
        else:
            fault = "too much memory" if resident > MOST_RESIDENT_MB else None
    except RuntimeError as error:
        fault = str(error)
    verdict = "" if fault is None else f"  FAILED: {fault}"
    print(f"{resident:5.0f} MB {time.monotonic() - start:5.1f} s  {case.name}{verdict}", flush=True)
    return fault is None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the starbit command")
    parser.add_argument("filter", nargs="*", default=[""], help="text in the names of the cases")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    outcomes = []
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(arguments.jobs) as pool:
        for name in SHAPES:
            shape = Shape(name, Path(directory))
            cases = [c for c in shape.cases if any(text in c.name for text in arguments.filter)]
            if cases:
                shape.build(arguments.program)
                runs = [pool.submit(passes, arguments.program, shape, case) for case in cases]
                outcomes += [run.result() for run in runs]
                shape.remove()
    print(f"{sum(outcomes)} of {len(outcomes)} cases passed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
