import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from driver import star, tpc
from driver.answers import difference
from driver.engines import time_query
from driver.figures import Figures
from driver.lab import Lab, announce
from driver.workload import Skipped, Workload
from workloads import flights

if TYPE_CHECKING:
    from distributed import Client

PACKAGES = ("starbit", "pyarrow", "distributed")


@contextmanager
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


def measure(lab: Lab) -> Figures:
    import starbit.dask

    suites = [(star.STANDARD, star.QUERIES)]
    for suite in (tpc.Suite(lab, name, lab.scale) for name in ("tpch", "tpcds")):
        suites.append((suite.data, suite.queries))
    figures = Figures(["queries", "equal", "distributed"], unit="")
    try:
        suites.append((flights.FLIGHTS, {q.name: q.texts[0] for q in flights.queries(lab)}))
    except Skipped as reason:
        announce(f"Skipping flights: {reason}")
    for workers in (1, 2, 4):
        with start_cluster(workers) as client:
            for data, queries in suites:
                title = f"{data.name}, workers: {workers}"
                announce(f"Running {title}")
                row = figures.rows[title] = {"queries": len(queries), "equal": 0, "distributed": 0}
                with (
                    lab.starbit(data) as local,
                    starbit.dask.connect(client, local.path, force=True) as db,
                ):
                    for name, sql in queries.items():
                        if found := difference(sql, time_query(db, sql), local.run(sql)):
                            figures.faults.append(f"{title}, {name}: {found}.")
                        row["equal"] += found is None
                        row["distributed"] += bool(db.last_run and db.last_run.tasks)
    return figures


WORKLOAD = Workload(
    "cluster-answers",
    "A cluster's answers",
    "SSB, TPC-H, TPC-DS and the flights dashboard run with `force=True` on single-threaded Dask "
    "workers on this machine's loopback, and are compared with a local connection.",
    measure,
    peers=(),
    packages=PACKAGES,
)
