"""Runs the steps of one query as Dask tasks. All here runs on the event loop of the client."""

import asyncio
import contextlib
import dataclasses
import itertools
import uuid
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, NamedTuple

import dask.config
from distributed import Client, Future

from starbit import _native
from starbit.dask import _replica
from starbit.dask._ranges import Deal, Readers, cut
from starbit.dask._replica import Job, ReplicaUnavailableError
from starbit.dask._report import RunReport

WATCH_SECONDS = 1.0
# Counted in rounds of the watch.
ROUNDS_WITHOUT_WORKERS = 5
ROUNDS_PER_RENEWAL = 15


class Step(NamedTuple):
    kind: str
    inputs: list[int]
    fragment: bytes
    first_morsel: int
    end_morsel: int
    tables: str


@dataclasses.dataclass(frozen=True)
class Cluster:
    """What a connection and its duplicates know of their workers."""

    client: Client
    path: str
    worker_paths: Mapping[str, str]
    ranges_per_worker: int
    readers: Readers = dataclasses.field(default_factory=Readers)


class Attempt:
    """Raises ReplicaUnavailableError if its workers are gone, or a task met a newcomer that lacks
    the commit. Another attempt then starts with the workers of its own time.
    """

    def __init__(self, cluster: Cluster, query: _native.SplitQuery) -> None:
        self.report = RunReport()
        self._cluster = cluster
        self._client = cluster.client
        self._query = query
        self._steps = [Step(*fields) for fields in query.steps()]
        self._job = Job(uuid.uuid4().hex, query.commit(), cluster.path, cluster.worker_paths)
        self._workers: list[str] = []
        # A step's futures are held to the end, so that Dask makes a lost result again.
        self._futures: list[list[Future]] = [[] for _ in self._steps]
        self._computed: dict[int, bytes] = {}

    async def run(self) -> list[bytes] | None:
        """Returns the inputs of the final step, or None if no worker has the commit."""
        try:
            refusals = await self._on_all_workers(_replica.begin_job, self._job)
            self._workers = sorted(worker for worker in refusals if refusals[worker] is None)
            self.report.left_out = {worker: str(why) for worker, why in refusals.items() if why}
            if not self._workers:
                return None
            inputs: list[bytes] = await first_of([self._run_steps(), self._watch()])
            return inputs
        finally:
            await self._end()

    async def _run_steps(self) -> list[bytes]:
        for number, step in enumerate(self._steps[:-1]):
            if step.kind == "ranges":
                await self._run_ranges(number)
            elif step.kind == "once":
                await finished(self._submit_step(number, None, None))
            else:
                inputs = await self._gather(step)
                data = await asyncio.to_thread(self._query.compute, number, inputs)
                self._computed[number] = data
                self.report.gathered_bytes += len(data)
                with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
                    self._submit(number, None, _replica.hold, data)
        return await self._gather(self._steps[-1])

    async def _run_ranges(self, number: int) -> None:
        """A worker gets its next range when it is done with the last. Left to itself, Dask would
        deal them all at once, and even out the queues only each second.
        """
        step, readers = self._steps[number], self._cluster.readers
        all_morsels = range(step.first_morsel, step.end_morsel)
        ranges = cut(all_morsels, len(self._workers), self._cluster.ranges_per_worker)
        deal = Deal(
            {morsels: readers.of(step.tables, morsels) for morsels in ranges}, self._workers
        )

        async def keep_busy(worker: str) -> None:
            while (morsels := deal.take(worker)) is not None:
                await finished(self._submit_step(number, morsels, worker))

        await all_of(map(keep_busy, deal.workers()))

    def _submit_step(self, number: int, morsels: range | None, worker: str | None) -> Future:
        step = self._steps[number]
        inputs = [future for source in step.inputs for future in self._futures[source]]
        arguments = (self._job, number, step.fragment, morsels, inputs)
        return self._submit(number, worker, _replica.run_step, *arguments)

    def _submit(
        self, number: int, worker: str | None, task: Callable[..., object], *arguments: object
    ) -> Future:
        # Dask takes either a wish or a rule. While some worker must be left out, it is the rule.
        is_rule = bool(self.report.left_out)
        workers = self._workers if is_rule else None if worker is None else [worker]
        future: Future = self._client.submit(
            task,
            *arguments,
            key=(f"starbit_step_{number + 1}-{self._job.id}", len(self._futures[number])),
            workers=workers,
            allow_other_workers=workers is not None and not is_rule,
        )
        self._futures[number].append(future)
        return future

    async def _gather(self, reader: Step) -> list[bytes]:
        here = [self._computed[source] for source in reader.inputs if source in self._computed]
        sources = [source for source in reader.inputs if source not in self._computed]
        results = await self._client.gather([f for s in sources for f in self._futures[s]])
        self.report.gathered_bytes += sum(len(data) for _, data in results)
        return here + [data for _, data in results]

    async def _watch(self) -> None:
        """Renews the leases, and raises once all of this attempt's workers are gone. Dask would not
        give a newcomer the tasks that found no worker at all, if they wished for another.
        """
        rounds_alone = 0
        for round_number in itertools.count(1):
            await asyncio.sleep(WATCH_SECONDS)
            alive = set(await self._client.nthreads())
            rounds_alone = 0 if alive else rounds_alone + 1
            if alive.isdisjoint(self._workers) and (alive or rounds_alone > ROUNDS_WITHOUT_WORKERS):
                raise ReplicaUnavailableError("all workers that had the commit are gone")
            if round_number % ROUNDS_PER_RENEWAL == 0:
                await self._on_all_workers(_replica.begin_job, self._job)

    async def _end(self) -> None:
        for futures in self._futures:
            for future in futures:
                future.release()
        # Dask cannot stop a running task, but Starbit can.
        for outcome in (await self._on_all_workers(_replica.end_job, self._job.id)).values():
            if isinstance(outcome, BaseException):
                continue
            self.report.tasks += outcome[0]
            for stats in outcome[1]:
                self.report.add_stats(stats)
        for task in self.report.tasks:
            if task.morsels is not None:
                tables = self._steps[task.step - 1].tables
                self._cluster.readers.note(tables, task.morsels, task.worker)

    async def _on_all_workers(
        self, call: Callable[..., object], argument: object
    ) -> dict[str, Any]:
        """A worker's answer is an exception if it cannot be reached, or lacks Starbit."""
        answers: dict[str, Any] = await self._client.run(call, argument, on_error="return")
        return answers


async def finished(future: Future) -> None:
    """Waits for a task without fetching its result, and raises its error."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: Future) -> None:
        with contextlib.suppress(RuntimeError):  # The client has closed its loop.
            loop.call_soon_threadsafe(done.set)

    future.add_done_callback(wake)
    await done.wait()
    if future.status in ("error", "cancelled"):
        await future


async def all_of(coroutines: Iterable[Coroutine[Any, Any, None]]) -> None:
    """The first error cancels the others."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def first_of(coroutines: Iterable[Coroutine[Any, Any, Any]]) -> Any:  # noqa: ANN401
    """The outcome of the first to end, which cancels the others."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
