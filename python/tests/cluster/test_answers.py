"""A cluster gives the answers of one machine. bench/compare.py checks TPC-H and TPC-DS too."""

import os
import re
from pathlib import Path

import pytest

import starbit
import starbit.dask

from .conftest import ROOT, start_cluster

FLIGHTS = Path(os.environ.get("STARBIT_FLIGHTS_DIR", ROOT.parent / "shared" / "flights"))


@pytest.fixture(scope="module", params=[1, 2, 4])
def sized_client(request):
    if request.param == 2:
        yield request.getfixturevalue("two_workers")
        return
    with start_cluster(request.param) as client:
        yield client


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    if not FLIGHTS.is_dir():
        pytest.skip("set STARBIT_FLIGHTS_DIR to a directory with the nycflights13 files")
    path = tmp_path_factory.mktemp("flights") / "db"
    with starbit.connect(path) as db:
        db.execute((FLIGHTS / "schema.sql").read_text())
        for table in ("airlines", "airports", "planes", "weather", "flights"):
            db.load(table, FLIGHTS / f"{table}.csv.gz", null="NA")
        db.execute((FLIGHTS / "indexes.sql").read_text())
    return path


def test_all_ssb_queries_are_distributed(sized_client, ssb):
    queries = re.findall(r"SELECT[^;]+", (ROOT / "bench" / "ssb" / "queries.sql").read_text())
    assert len(queries) == 13
    local, db = starbit.connect(ssb), starbit.dask.connect(sized_client, ssb, force=True)
    used, join_index_uses = set(), 0
    for sql in queries:
        cursor = db.execute(sql)
        assert sorted(cursor.fetchall()) == sorted(local.execute(sql).fetchall()), sql
        assert db.last_run.tasks, sql
        used |= {task.worker for task in db.last_run.tasks}
        join_index_uses += cursor.stats["join_index_uses"]
    assert used == set(sized_client.nthreads())
    assert join_index_uses > 0


def test_flights_dashboard(sized_client, flights):
    text = (FLIGHTS / "dashboard.test").read_text()
    questions = re.findall(r"^query \w+( rowsort)?\n(.*?)\n----", text, re.MULTILINE | re.DOTALL)
    assert len(questions) == 20
    local, db = starbit.connect(flights), starbit.dask.connect(sized_client, flights, force=True)
    for any_order, sql in questions:
        answers = [connection.execute(sql).fetchall() for connection in (db, local)]
        if any_order:
            answers = [sorted(rows, key=repr) for rows in answers]
        assert answers[0] == answers[1], sql
        assert db.last_run.tasks, sql
