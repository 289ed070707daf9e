import contextlib
import logging
import os
import subprocess
import time
from pathlib import Path

import dask.config
import pytest
from distributed import Client, LocalCluster

import starbit

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = Path(os.environ.get("STARBIT_PROGRAMS", ROOT / "build" / "release" / "bin"))


@contextlib.contextmanager
def start_cluster(workers):
    """Wholly on loopback: Dask's defaults would listen on every interface."""
    with (
        # Some time after a worker's death, Dask closes its nanny for good if the worker is missing
        # then, as it may be if another test has just killed its successor.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "24h"}),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp",
            processes=True,
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)


def busy_workers(client):
    executing = client.run(lambda dask_worker: dask_worker.state.executing_count)
    return [worker for worker, count in executing.items() if count]


@pytest.fixture(scope="session")
def two_workers():
    with start_cluster(2) as client:
        yield client


@pytest.fixture
def client(two_workers):
    """An earlier test may have killed a worker, which its nanny then replaces."""
    two_workers.wait_for_workers(2, timeout=120)
    return two_workers


@pytest.fixture(scope="session")
def ssb(tmp_path_factory):
    path = tmp_path_factory.mktemp("ssb") / "db"
    options = ["--scale=0.1", "--runs=1", "--strategies=auto", "--no-star-transformation"]
    subprocess.run(
        [PROGRAMS / "starbit-bench", "ssb", f"--db={path}", *options],
        check=True,
        capture_output=True,
    )
    return path


@pytest.fixture
def sales(tmp_path):
    """Eight morsels of sales, in ten shops."""
    path = tmp_path / "sales"
    with starbit.connect(path) as db:
        db.execute("""
            CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
            CREATE TABLE sale (id BIGINT, shop_id INTEGER, qty INTEGER) ORDER BY id;
            INSERT INTO shop SELECT number, 'city ' || number % 3 FROM numbers(10);
            INSERT INTO sale SELECT number, number % 10, number % 7 FROM numbers(8 * 65536)
        """)
    return path
