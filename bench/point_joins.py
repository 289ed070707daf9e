#!/usr/bin/env python3
"""Times joins of two large tables whose WHERE clause picks one key, in Starbit, DuckDB and chDB.

The filter names one side only, so an engine reads little only if it carries the filter to the other
side, and through an outer join. Every answer is compared.

Example: bench/point_joins.py --rows 150000000 --work-dir build/point-joins
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from compare import restart_with_peers
from engines import ROOT, ClickHouse, DuckDb, Peer, Setup, Timing

TABLES = ["test_table_1", "test_table_2"]
QUERIES = {
    f"{kind.lower()}, filter on {side}": (
        f"SELECT * FROM test_table_1 AS lhs {kind} JOIN test_table_2 AS rhs ON lhs.id = rhs.id "
        f"WHERE {side}.id = 5"
    )
    for kind in ("INNER", "LEFT", "RIGHT")
    for side in ("lhs", "rhs")
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=150_000_000, help="of each table")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=51, help="timed runs of each query")
    parser.add_argument("--work-dir", type=Path, help="keep the files here, and reuse them")
    parser.add_argument("--programs", type=Path, help="use the starbit programs in this folder")
    arguments = parser.parse_args()
    if min(arguments.rows, arguments.threads, arguments.runs) < 1:
        parser.error("--rows, --threads and --runs must be at least 1")
    return arguments


def clickhouse_load(table: str, rows: int) -> list[str]:
    return [
        f"CREATE OR REPLACE TABLE {table} (id UInt64, value String) ENGINE=MergeTree ORDER BY id",
        f"INSERT INTO {table} SELECT number, number FROM numbers({rows})",
    ]


def duckdb_load(table: str, rows: int) -> list[str]:
    columns = "range::UBIGINT AS id, range::VARCHAR AS value"
    return [f"CREATE OR REPLACE TABLE {table} AS SELECT {columns} FROM range({rows})", "CHECKPOINT"]


def load_starbit(setup: Setup, database: Path, rows: int) -> None:
    statements = [sql for table in TABLES for sql in clickhouse_load(table, rows)]
    program = str(setup.programs / "starbit")
    command = [program, "sql", str(database), "--timer", "-c", ";".join(statements)]
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    print(f"Starbit's inserts peaked at {usage.ru_maxrss / 1024:.0f} MiB of resident memory.")


def time_starbit(setup: Setup, database: Path) -> dict[str, Timing]:
    file = database.with_suffix(".sql")
    file.write_text("".join(f"-- q{i}\n{sql};\n" for i, sql in enumerate(QUERIES.values())))
    print("What Starbit reads for each query:", flush=True)
    subprocess.run(
        [setup.programs / "starbit", "sql", database, "--timer", "--format=csv", "-f", file],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    options = ["--json", "--answers", f"--runs={setup.runs}", f"--threads={setup.threads}"]
    output = subprocess.check_output(
        [setup.programs / "starbit-bench", "run", database, file, *options]
    )
    return {
        name: Timing(query["p50_ms"], query["answer"])
        for name, query in zip(QUERIES, json.loads(output)["queries"], strict=True)
    }


def time_peer(peer: Peer, sql: str) -> Timing:
    answer = peer.answer(sql)
    times = []
    for _ in range(peer.setup.runs):
        start = time.perf_counter()
        peer.execute(sql)
        times.append(1000 * (time.perf_counter() - start))
    return Timing(statistics.median(times), answer)


def measure(setup: Setup, rows: int) -> list[dict[str, Timing]]:
    """The timings of Starbit, DuckDB and ClickHouse."""
    loaded = setup.data / "loaded"
    setup.data.mkdir(parents=True, exist_ok=True)
    if not loaded.exists():
        load_starbit(setup, setup.data / "starbit", rows)
    timings = [time_starbit(setup, setup.data / "starbit")]
    peers: list[type[DuckDb | ClickHouse]] = [DuckDb, ClickHouse]
    for kind, load in zip(peers, (duckdb_load, clickhouse_load), strict=True):
        directory = setup.data / kind.__name__
        directory.mkdir(exist_ok=True)
        with closing(kind(setup, directory)) as peer:
            print(f"{kind.__name__} {peer.version()}", flush=True)
            for table in [] if loaded.exists() else TABLES:
                for sql in load(table, rows):
                    peer.execute(sql)
            timings.append({name: time_peer(peer, sql) for name, sql in QUERIES.items()})
    loaded.touch()
    return timings


def compare(arguments: argparse.Namespace, work_directory: Path) -> int:
    if arguments.programs is None:
        subprocess.run(["make", "-C", ROOT], check=True, stdout=sys.stderr)
    setup = Setup(
        programs=(arguments.programs or ROOT / "build" / "release" / "bin").resolve(),
        data=work_directory.resolve() / f"rows-{arguments.rows}",
        scale=1,
        threads=arguments.threads,
        runs=arguments.runs,
    )
    ours, *peers = measure(setup, arguments.rows)
    print(f"\n{'median, ms':24}{'Starbit':>10}{'DuckDB':>10}{'ClickHouse':>12}{'speed-up':>10}")
    for name, own in ours.items():
        duck, click = (peer[name].median_ms for peer in peers)
        speed_up = min(duck, click) / own.median_ms
        print(f"{name:24}{own.median_ms:10.3f}{duck:10.3f}{click:12.3f}{speed_up:9.1f}x")
    agree = all(peer[name].answer == ours[name].answer for peer in peers for name in QUERIES)
    print("All answers agree." if agree else "The answers differ.")
    return 0 if agree else 1


def main() -> int:
    arguments = parse_arguments()
    try:
        restart_with_peers(["duckdb", "chdb"])
        with tempfile.TemporaryDirectory(prefix="starbit-point-joins-") as temporary:
            return compare(arguments, arguments.work_dir or Path(temporary))
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
