"""The coordinator: a connection that hands the heavy steps of its queries to a cluster."""

import asyncio
import concurrent.futures
import os
from collections.abc import Mapping

from distributed import Client

from starbit import _connection, _errors, _native
from starbit._connection import Connection, Path
from starbit._cursor import Parameters, warn
from starbit.dask._attempt import Attempt, Cluster
from starbit.dask._replica import ReplicaUnavailableError, WorkerFailedError
from starbit.dask._report import RunReport
from starbit.dask._splitting import Splitting

ATTEMPTS = 3
POLL_SECONDS = 0.02


def connect(
    client: Client,
    path: Path,
    *,
    force: bool = False,
    shuffle: bool | None = None,
    local_path: Path | None = None,
    worker_paths: Mapping[str | int, Path] | None = None,
    max_broadcast_bytes: int = 256 << 20,
    ranges_per_worker: int = 4,
    read_only: bool = False,
    create: bool = False,
    cache_bytes: int = 0,
    lock_timeout: float = 30.0,
) -> "ClusterConnection":
    """Opens the database that the workers of `client` see at `path`.

    This process plans, writes and finishes each query, so it needs the database too: at
    `local_path`, or else at `path`. `worker_paths` gives other paths by a worker's name or address.
    With `force`, a query is distributed even if it is too cheap to gain. Large joins, groupings
    and windows are split by their keys; `shuffle` makes that all of them, or none. A subquery that
    is expected to give over `max_broadcast_bytes` is computed by each worker. The last four
    arguments are those of starbit.connect, for this process.
    """
    if not isinstance(client, Client) or client.asynchronous:
        raise _errors.ProgrammingError("client must be a distributed.Client, and not asynchronous")
    if path is None or ":memory:" in (path, local_path):
        raise _errors.ProgrammingError("workers cannot see a temporary database; give a path")
    if not isinstance(ranges_per_worker, int) or ranges_per_worker < 1:
        raise _errors.ProgrammingError("ranges_per_worker must be a positive integer")
    if not max_broadcast_bytes >= 0:
        raise _errors.ProgrammingError("max_broadcast_bytes cannot be negative")
    others = {str(name): _decoded(other) for name, other in (worker_paths or {}).items()}
    cluster = Cluster(client, _decoded(path), others, ranges_per_worker)
    own_path = path if local_path is None else local_path
    database = _connection.open_database(own_path, read_only, create, cache_bytes, lock_timeout)
    splitting = Splitting(client, bool(force), int(min(max_broadcast_bytes, 2**64 - 1)), shuffle)
    return ClusterConnection(database, None, cluster, splitting)


def _decoded(path: Path) -> str:
    return os.fsdecode(_connection.encode_path(path))


class ClusterConnection(Connection):
    """`last_run` tells what the workers did for the newest statement. It is None if that one was
    never meant for them.
    """

    def __init__(
        self,
        database: _native.Database,
        snapshot: _native.Snapshot | None,
        cluster: Cluster,
        splitting: Splitting,
    ) -> None:
        super().__init__(database, snapshot)
        self.last_run: RunReport | None = None
        self._cluster = cluster
        self._splitting = splitting

    def _sibling(self, snapshot: _native.Snapshot | None) -> "ClusterConnection":
        database = self._open_database()
        return ClusterConnection(database, snapshot, self._cluster, self._splitting)

    def _run(self, sql: str, parameters: Parameters | None) -> _native.Rows:
        self.last_run = None
        if parameters is None:
            query = self._open().split_script(sql, self._splitting.options())
        else:
            query = self._open().split(self._prepared(sql), parameters, self._splitting.options())
        if not query.steps():
            return query.finish(None)
        inputs, report, cause = self._distribute(query)
        self.last_run = report
        messages = [
            f"worker {worker} was left out: {why}" for worker, why in report.left_out.items()
        ]
        if inputs is None:
            messages.append(f"the query ran locally: {cause}")
        warn(messages)
        rows = query.finish(inputs)
        rows.add_stats(report.stats)
        return rows

    def _distribute(self, query: _native.SplitQuery) -> tuple[list[bytes] | None, RunReport, str]:
        """Returns the inputs of the final step, or else None and the cause."""
        for _ in range(ATTEMPTS):
            attempt = Attempt(self._cluster, query)
            try:
                return self._wait_for(attempt, query), attempt.report, "no worker could take it"
            except ReplicaUnavailableError as error:
                cause = str(error)
            except WorkerFailedError as error:
                return None, attempt.report, str(error)
            except concurrent.futures.CancelledError:
                raise _errors.OperationalError(
                    "Dask cancelled the query's tasks, as when its cluster restarts"
                ) from None
            except _errors.Error:
                raise
            except Exception as error:
                raise _errors.OperationalError(f"the cluster failed: {error!r}") from error
        return None, attempt.report, cause

    def _wait_for(self, attempt: Attempt, query: _native.SplitQuery) -> list[bytes] | None:
        """This thread stays free to notice an interrupt, a timeout or Ctrl-C."""
        self._check_client()
        loop = self._cluster.client.loop.asyncio_loop
        running = asyncio.run_coroutine_threadsafe(attempt.run(), loop)
        try:
            while not concurrent.futures.wait([running], POLL_SECONDS).done:
                query.check_running()
                self._check_client()
                if running.cancelled():  # By Dask; wait() is never told of that.
                    break
        except BaseException:
            query.cancel()
            running.cancel()
            raise
        return running.result()

    def _check_client(self) -> None:
        if (status := self._cluster.client.status) != "running":
            raise _errors.OperationalError(f"the Dask client is {status}")
