"""Compares the answers of clusters of several sizes with those of a local connection."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from distributed import Client

import starbit
import starbit.dask
import tpc_engines
import tpc_suites
from engines import Rows, Setup, read_queries
from star.page import markdown_table
from star.queries import flights_queries
from star.stores import FLIGHTS, STANDARD, Stores, announce
from tpc_answers import difference

WORKER_COUNTS = (1, 2, 4)


class Suite(NamedTuple):
    name: str
    database: Path
    queries: dict[str, str]


def load_tpc(name: str, scale: float, directory: Path, programs: Path) -> Suite:
    directory = directory / "tpc" / f"{name}-{scale:g}"
    suite = tpc_suites.get_suite(name, scale, directory / "data")
    tpc_suites.load(suite, tpc_engines.Starbit(directory / "starbit", 2, programs))
    return Suite(name, directory / "starbit", suite.queries)


def load(scale: float, directory: Path, programs: Path, flights: Path) -> list[Suite]:
    stores = Stores(Setup(programs, directory / f"scale-{scale:g}" / "tbl", scale, 2, 1), flights)
    suites = [Suite("ssb", stores.directory("starbit", STANDARD), read_queries())]
    suites += [load_tpc(name, scale, directory, programs) for name in tpc_suites.SUITES]
    if not flights.is_dir():
        announce(f"Skipping the flights, whose files are not in {flights}")
        return suites
    questions = {query.name: query.texts[0] for query in flights_queries(flights, 1)}
    return [*suites, Suite("flights", stores.directory("starbit", FLIGHTS), questions)]


def as_text(cursor: starbit.Cursor) -> Rows:
    return [["NULL" if value is None else str(value) for value in row] for row in cursor]


def count_agreeing(suite: Suite, client: Client) -> tuple[int, int]:
    """The queries whose answers are equal, and those for which workers ran tasks."""
    equal = distributed = 0
    with (
        starbit.connect(suite.database) as local,
        starbit.dask.connect(client, suite.database, force=True) as db,
    ):
        for name, sql in suite.queries.items():
            cursor = db.execute(sql)
            names = [column.name for column in cursor.description or []]
            problem = difference(sql, names, as_text(cursor), as_text(local.execute(sql)))
            if problem:
                announce(f"{suite.name} {name}: {problem!a}")
            equal += problem is None
            distributed += bool(db.last_run and db.last_run.tasks)
    return equal, distributed


def compare(suites: list[Suite], start: Callable[[int], AbstractContextManager[Client]]) -> bool:
    rows = [[suite.name, str(len(suite.queries))] for suite in suites]
    agree = True
    for workers in WORKER_COUNTS:
        with start(workers) as client:
            for suite, row in zip(suites, rows, strict=True):
                announce(f"Running {suite.name} on {workers} workers")
                equal, distributed = count_agreeing(suite, client)
                agree &= equal == len(suite.queries)
                row.append(f"{equal} equal, {distributed} distributed")
    header = ["suite", "queries", *(f"workers: {count}" for count in WORKER_COUNTS)]
    print(markdown_table(header, rows), end="\n\n", flush=True)
    return agree
