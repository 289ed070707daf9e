"""What runs on a worker. It keeps its databases open, so that their caches last, and for each
running query its commit pinned and its fragments open.
"""

import os
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from distributed import Worker, get_worker

from starbit import _errors, _native
from starbit.dask._report import TaskReport

# A query whose coordinator has been silent for so long is stopped, and its commit is let go.
LEASE_SECONDS = 60.0
OPEN_DATABASES = 4
REMEMBERED_ENDS = 4096

# The address of the worker that made a result, and its bytes.
Result = tuple[str, bytes]


class ReplicaUnavailableError(_errors.OperationalError):
    """A worker cannot take part in this attempt. Another attempt may do without it."""


class WorkerFailedError(_errors.OperationalError):
    """A worker lacks memory, has a damaged file or is of another release."""


@dataclass(frozen=True)
class Job:
    """One attempt to run a query."""

    id: str
    commit: tuple[int, int]
    path: str
    worker_paths: Mapping[str, str]  # By a worker's name or address, in place of `path`.


@dataclass(frozen=True)
class Share:
    """What one task computes of a step."""

    step: int
    morsels: range | None = None
    partition: int | None = None
    piece: int | None = None


FragmentKey = tuple[int, int | None]  # A step and its partition.


@dataclass
class Query:
    snapshot: _native.Snapshot | None
    lease: threading.Timer
    fragments: dict[FragmentKey, _native.Fragment] = field(default_factory=dict)
    running: Counter[FragmentKey] = field(default_factory=Counter)  # The tasks of each.
    tasks: list[TaskReport] = field(default_factory=list)
    stats: list[dict[str, int]] = field(default_factory=list)

    def close_idle_fragments(self) -> None:
        """Frees their joins. Steps run one after another, so only a lost result needs one again."""
        for key in [key for key in self.fragments if not self.running[key]]:
            self.stats.append(self.fragments.pop(key).stats())


class Replica:
    """The state of one worker. Thread-safe."""

    def __init__(self, worker: Worker) -> None:
        self._address: str = worker.address
        self._names = [str(worker.name), worker.address]
        self._threads: int = worker.state.nthreads
        # Dask kills a worker that passes its limit. Zero leaves the shares to Starbit.
        self._memory_bytes: int = worker.memory_manager.memory_limit or 0
        self._lock = threading.RLock()
        self._databases: dict[str, _native.Database] = {}
        self._queries: dict[str, Query] = {}
        self._ended: deque[str] = deque(maxlen=REMEMBERED_ENDS)

    def begin(self, job: Job) -> Query:
        """Pins the job's commit if that is not yet done, and renews its lease."""
        with self._lock:
            if job.id in self._ended:
                raise ReplicaUnavailableError("it has let go of the query")
            lease = threading.Timer(LEASE_SECONDS, self.end, [job.id])
            lease.daemon = True
            if query := self._queries.get(job.id):
                query.lease.cancel()
                query.lease = lease
            else:
                query = self._queries[job.id] = Query(self._pin(job), lease)
            lease.start()
            return query

    def end(self, job_id: str) -> tuple[list[TaskReport], list[dict[str, int]]]:
        """Stops the job's tasks. Returns what they did, and the statistics of each fragment."""
        with self._lock:
            self._ended.append(job_id)
            query = self._queries.pop(job_id, None)
            if query is None:
                return [], []
            query.lease.cancel()
            query.snapshot = None
            for fragment in query.fragments.values():
                fragment.interrupt()
            query.running.clear()
            query.close_idle_fragments()
            return query.tasks, query.stats

    def run(self, job: Job, share: Share, fragment: bytes, inputs: list[Result]) -> Result:
        try:
            return self._run(job, share, fragment, inputs)
        except _errors.Error as error:
            passes = isinstance(error, ReplicaUnavailableError | _errors.QueryCancelledError)
            message = f"worker {self._address}: {error}"
            if "memory_limit" in message and self._memory_bytes:
                message += ", and the worker's --memory-limit to twice that"
        # Raised apart from the first error, whose traceback would keep the commit pinned.
        raise ReplicaUnavailableError(message) if passes else WorkerFailedError(message)

    def _run(self, job: Job, share: Share, fragment: bytes, inputs: list[Result]) -> Result:
        start, received = time.perf_counter(), len(fragment)
        key, morsels = (
            (share.step, share.partition),
            range(0) if share.morsels is None else share.morsels,
        )
        with self._lock:
            query = self.begin(job)
            query.running[key] += 1
            query.close_idle_fragments()
            snapshot, opened = query.snapshot, query.fragments.get(key)
            assert snapshot is not None
        try:
            if opened is None:
                received += sum(len(data) for maker, data in inputs if maker != self._address)
                results = [data for _, data in inputs]
                limits = (self._threads, self._memory_bytes // 2)
                opened = _native.open_fragment(
                    snapshot, fragment, results, *limits, share.partition or 0
                )
                with self._lock:
                    # The job may have ended meanwhile, or another task may have come first.
                    opened = self.begin(job).fragments.setdefault(key, opened)
            data = opened.run(morsels.start, morsels.stop, share.piece)
        finally:
            with self._lock:
                query.running[key] -= 1
        seconds = time.perf_counter() - start
        query.tasks.append(
            TaskReport(
                share.step + 1,
                self._address,
                share.morsels,
                seconds,
                len(data),
                received,
                share.partition,
                share.piece,
                opened.stats()["peak_memory_bytes"],
            )
        )
        return self._address, data

    def _pin(self, job: Job) -> _native.Snapshot:
        own_paths = (job.worker_paths[name] for name in self._names if name in job.worker_paths)
        path = next(own_paths, job.path)
        if database := self._databases.get(path):
            try:
                return database.snapshot_at(*job.commit)
            except _errors.Error:
                pass  # Another directory may have taken the place of the open one.
        try:
            database = _native.open(os.fsencode(path), True, False, self._memory_bytes // 4, 0)
            snapshot = database.snapshot_at(*job.commit)
        except _errors.Error as error:
            raise ReplicaUnavailableError(str(error)) from None
        self._databases[path] = database
        if len(self._databases) > OPEN_DATABASES:
            del self._databases[next(iter(self._databases))]
        return snapshot


_replicas: weakref.WeakKeyDictionary[Worker, Replica] = weakref.WeakKeyDictionary()
_replicas_lock = threading.Lock()


def replica_of(worker: Worker) -> Replica:
    with _replicas_lock:
        if worker not in _replicas:
            _replicas[worker] = Replica(worker)
        return _replicas[worker]


# For Client.run, which works while all of a worker's threads are busy.


def begin_job(job: Job, dask_worker: Worker) -> str | None:
    """Returns why this worker must be left out, if it must."""
    try:
        replica_of(dask_worker).begin(job)
    except _errors.Error as error:
        return str(error)
    return "it is paused, for lack of memory" if dask_worker.status.name == "paused" else None


def end_job(job_id: str, dask_worker: Worker) -> tuple[list[TaskReport], list[dict[str, int]]]:
    return replica_of(dask_worker).end(job_id)


# The tasks.


def run_step(job: Job, share: Share, fragment: bytes, inputs: list[Result]) -> Result:
    return replica_of(get_worker()).run(job, share, fragment, inputs)


def hold(data: bytes) -> Result:
    """Makes a task of what the coordinator computed. The scheduler keeps a task's arguments, so it
    can make this result again, as it could not after a scatter.
    """
    return get_worker().address, data
