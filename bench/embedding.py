#!/usr/bin/env python3
"""Compares Starbit's Python package with DuckDB's: Arrow appends, and a prepared point join.

Both write to disk with their default durability. Each figure is the median of several rounds, in
which the engines take turns, and their answers must be equal.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy
import pyarrow

import starbit

SHOPS = 100_000
SHOP = "CREATE TABLE shop (id BIGINT PRIMARY KEY, city VARCHAR)"
SALE = """CREATE TABLE sale (id BIGINT {key}, day DATE, shop_id BIGINT, qty INTEGER, price DOUBLE,
                             channel VARCHAR, note VARCHAR)"""
CHECKSUM = """SELECT COUNT(*), SUM(id), MAX(day), SUM(shop_id), SUM(qty), MAX(price), MIN(channel),
                     SUM(LENGTH(note)) FROM sale"""
POINT_JOIN = "SELECT qty, city FROM sale JOIN shop ON shop_id = shop.id WHERE sale.id = ?"

Answer = list[tuple[Any, ...]]
Round = Callable[[], tuple[float, object]]  # Returns its seconds and its answer.


def make_sales(rows: int) -> pyarrow.Table:
    random = numpy.random.default_rng(1)
    ids = numpy.arange(rows)
    channels = pyarrow.array(["web", "store", "phone", "partner", None])
    return pyarrow.table(
        {
            "id": ids,
            "day": pyarrow.array((19_000 + ids * 1000 // rows).astype("int32"), pyarrow.date32()),
            "shop_id": random.integers(SHOPS, size=rows),
            "qty": random.integers(1, 50, size=rows, dtype="int32"),
            "price": random.integers(100_000, size=rows) / 100,
            "channel": channels.take(random.integers(len(channels), size=rows)),
            "note": pyarrow.array(random.integers(10**15, size=rows)).cast(pyarrow.string()),
        }
    )


def connect(engine: str, path: Path, threads: int) -> Any:  # noqa: ANN401
    db = starbit.connect(path) if engine == "starbit" else duckdb.connect(path)
    db.execute(f"SET threads = {threads}")
    return db


def append(db: Any, table: str, rows: pyarrow.Table) -> None:  # noqa: ANN401
    if isinstance(db, starbit.Connection):
        db.append(table, rows)
    else:
        db.from_arrow(rows).insert_into(table)


def append_round(
    engine: str, folder: Path, threads: int, batches: Sequence[pyarrow.Table]
) -> Round:
    """Commits each batch. The clock includes closing, when either engine may finish its work."""

    def run() -> tuple[float, object]:
        path = Path(tempfile.mkdtemp(dir=folder)) / "db"
        db = connect(engine, path, threads)
        db.execute(SALE.format(key=""))
        start = time.perf_counter()
        for batch in batches:
            append(db, "sale", batch)
        db.close()
        seconds = time.perf_counter() - start
        with connect(engine, path, threads) as db:
            answer = db.execute(CHECKSUM).fetchall()
        shutil.rmtree(path.parent)
        return seconds, answer

    return run


def point_round(keys: Sequence[int], ask: Callable[[int], Answer]) -> Round:
    def run() -> tuple[float, object]:
        start = time.perf_counter()
        answers = [ask(key) for key in keys]
        return time.perf_counter() - start, answers

    return run


def point_rounds(folder: Path, threads: int, sales: pyarrow.Table, count: int) -> dict[str, Round]:
    shops = pyarrow.table({"id": range(SHOPS), "city": [f"city {n % 500}" for n in range(SHOPS)]})
    ours, peer = (
        connect(engine, folder / f"{engine}-star", threads) for engine in ("starbit", "duckdb")
    )
    for db in (ours, peer):
        db.execute(SHOP)
        db.execute(SALE.format(key="PRIMARY KEY"))
        append(db, "shop", shops)
        append(db, "sale", sales)
    peer.execute(f"CHECKPOINT; PREPARE point AS {POINT_JOIN}")
    keys = numpy.random.default_rng(2).integers(sales.num_rows, size=count).tolist()
    return {
        "starbit": point_round(keys, lambda key: ours.execute(POINT_JOIN, [key]).fetchall()),
        "duckdb, parameters": point_round(
            keys, lambda key: peer.execute(POINT_JOIN, [key]).fetchall()
        ),
        "duckdb, EXECUTE": point_round(
            keys, lambda key: peer.execute(f"EXECUTE point({key})").fetchall()
        ),
    }


def compare(title: str, units: int, rounds: dict[str, Round], runs: int) -> None:
    """Prints each rate, and Starbit's as a multiple of the best other."""
    seconds: dict[str, list[float]] = {name: [] for name in rounds}
    for _ in range(runs):
        answers = []
        for name, run in rounds.items():
            elapsed, answer = run()
            seconds[name].append(elapsed)
            answers.append(answer)
        if any(answer != answers[0] for answer in answers):
            raise SystemExit(f"{title}: the answers differ")
    rates = {name: units / statistics.median(times) for name, times in seconds.items()}
    figures = "; ".join(f"{name} {rate:,.0f}/s" for name, rate in rates.items())
    ratio = rates.pop("starbit") / max(rates.values())
    print(f"{title}: {figures}; {ratio:.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--batch-rows", type=int, nargs="*", default=[4_000_000, 100_000, 10_000])
    parser.add_argument("--lookups", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--directory", type=Path, help="where the databases go; use a real disk")
    arguments = parser.parse_args()
    threads, runs = arguments.threads, arguments.runs

    print(f"Starbit {starbit.__version__}, DuckDB {duckdb.__version__}, {threads} threads")
    sales = make_sales(arguments.rows)
    with tempfile.TemporaryDirectory(dir=arguments.directory) as name:
        folder = Path(name)
        for size in arguments.batch_rows:
            batches = [sales.slice(start, size) for start in range(0, sales.num_rows, size)]
            rounds = {
                engine: append_round(engine, folder, threads, batches)
                for engine in ("starbit", "duckdb")
            }
            compare(f"rows appended, {size:,} a commit", sales.num_rows, rounds, runs)
        if arguments.lookups:
            rounds = point_rounds(folder, threads, sales, arguments.lookups)
            compare("point joins", arguments.lookups, rounds, runs)


if __name__ == "__main__":
    main()
