import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from driver import star, tpc
from driver.answers import difference
from driver.engines import output_of, time_query
from driver.figures import Figures
from driver.lab import DataSet, Lab, announce, read_queries
from driver.object_store import start_minio
from driver.workload import Skipped, Workload
from workloads import flights, retail

if TYPE_CHECKING:
    from distributed import Client

PACKAGES = ("starbit", "pyarrow", "distributed")


@contextmanager
def start_cluster(workers: int, memory_bytes: int = 0) -> Iterator["Client"]:
    """Dask's defaults would listen on every interface. Its own sampling profiler and heartbeat are
    turned down, since the scheduler and idle workers share their cores with the timed ones.
    """
    import dask.config
    from distributed import Client, LocalCluster

    quiet = {
        "distributed.deploy.lost-worker-timeout": "24h",
        "distributed.worker.profile.enabled": False,
        "distributed.admin.tick.interval": "1s",
    }
    with (
        dask.config.set(quiet),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_bytes,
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


def die_in_next_task() -> None:
    """On a worker."""
    from starbit.dask._replica import Replica

    Replica.run = lambda *_: os.kill(os.getpid(), signal.SIGKILL)  # type: ignore[method-assign, assignment]


def measure(lab: Lab) -> Figures:
    import starbit.dask

    suites = [
        (star.STANDARD, star.QUERIES),
        (retail.RETAIL, read_queries(retail.SQL / "queries.sql")),
    ]
    for suite in (tpc.Suite(lab, name, lab.scale) for name in ("tpch", "tpcds")):
        suites.append((suite.data, suite.queries))
    figures = Figures(["queries", "equal", "distributed"], unit="")
    try:
        suites.append((flights.FLIGHTS, {q.name: q.texts[0] for q in flights.queries(lab)}))
    except Skipped as reason:
        announce(f"Skipping flights: {reason}")
    for workers, shuffle in ((1, None), (2, None), (4, True)):
        with start_cluster(workers) as client:
            for data, queries in suites:
                title = f"{data.name}, workers: {workers}" + (", all shuffled" if shuffle else "")
                announce(f"Running {title}")
                row = figures.rows[title] = {"queries": len(queries), "equal": 0, "distributed": 0}
                with (
                    lab.starbit(data) as local,
                    starbit.dask.connect(client, local.path, force=True, shuffle=shuffle) as db,
                ):
                    for name, sql in queries.items():
                        if found := difference(sql, time_query(db, sql), local.run(sql)):
                            figures.faults.append(f"{title}, {name}: {found}.")
                        row["equal"] += found is None
                        row["distributed"] += bool(db.last_run and db.last_run.tasks)
    measure_from_store(lab, suites[:3], figures)
    return figures


def measure_from_store(
    lab: Lab, suites: list[tuple[DataSet, dict[str, str]]], figures: Figures
) -> None:
    """Each suite has new workers, with an empty disk cache. One is killed in every tenth query."""
    import starbit.dask

    for data, queries in suites:
        title = f"{data.name}, workers: 2, from MinIO, with kills"
        announce(f"Running {title}")
        row = figures.rows[title] = {"queries": len(queries), "equal": 0, "distributed": 0}
        with (
            lab.scratch() as folder,
            start_minio(folder) as store,
            start_cluster(2) as client,
            lab.starbit(data) as local,
        ):
            url = f"s3://{store.bucket}/db"
            output_of([lab.programs / "starbit", "sync", local.path, url])
            with starbit.dask.connect(client, url, force=True) as db:
                for position, (name, sql) in enumerate(queries.items()):
                    client.wait_for_workers(2)
                    if position % 10 == 0:
                        client.run(die_in_next_task, workers=[min(client.nthreads())])
                    if found := difference(sql, time_query(db, sql), local.run(sql)):
                        figures.faults.append(f"{title}, {name}: {found}.")
                    row["equal"] += found is None
                    row["distributed"] += bool(db.last_run and db.last_run.tasks)


WORKLOAD = Workload(
    "cluster-answers",
    "A cluster's answers",
    "SSB, `retail`, TPC-H, TPC-DS and the flights dashboard run with `force=True` on "
    "single-threaded Dask "
    "workers on this machine's loopback, and are compared with a local connection.",
    measure,
    peers=(),
    packages=PACKAGES,
)
