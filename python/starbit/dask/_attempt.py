"""Runs the steps of one query as Dask tasks. All here runs on the event loop of the client."""

import asyncio
import contextlib
import dataclasses
import itertools
import uuid
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, NamedTuple

import dask.config
from distributed import Client, Future

from starbit import _native
from starbit.dask import _replica
from starbit.dask._ranges import Deal, Readers, cut
from starbit.dask._replica import Job, ReplicaUnavailableError, Share
from starbit.dask._report import RunReport

WATCH_SECONDS = 1.0
ROUNDS_WITHOUT_WORKERS = 5
RENEWAL_SECONDS = 10.0
ANSWER_SECONDS = 10.0


class Step(NamedTuple):
    kind: str
    inputs: list[int]
    fragment: bytes
    first_morsel: int
    end_morsel: int
    tables: str
    partitions: int
    pieces: int


@dataclasses.dataclass(frozen=True)
class Cluster:
    """What a connection and its duplicates know of their workers."""

    client: Client
    path: str
    worker_paths: Mapping[str, str]
    ranges_per_worker: int
    readers: Readers = dataclasses.field(default_factory=Readers)


class Attempt:
    """Raises ReplicaUnavailableError if it cannot go on with its workers. Another attempt then
    starts with those of its own time.
    """

    def __init__(self, cluster: Cluster, query: _native.SplitQuery) -> None:
        self.report = RunReport()
        self._cluster = cluster
        self._client = cluster.client
        self._query = query
        self._steps = [Step(*fields) for fields in query.steps()]
        self._job = Job(uuid.uuid4().hex, query.commit(), cluster.path, cluster.worker_paths)
        self._workers: list[str] = []
        self._silent: set[str] = set()
        # A step's futures are held to the end, so that Dask makes a lost result again.
        self._futures: list[list[Future]] = [[] for _ in self._steps]
        self._pieces: defaultdict[tuple[int, int | None], list[Future]] = defaultdict(list)
        self._computed: dict[int, bytes] = {}

    async def run(self) -> list[bytes] | None:
        """Returns the inputs of the final step, or None if no worker has the commit."""
        try:
            refusals = await self._ask(await self._client.nthreads(), _replica.begin_job, self._job)
            self._workers = sorted(worker for worker in refusals if refusals[worker] is None)
            self.report.left_out = {
                worker: str(why) for worker, why in refusals.items() if why is not None
            }
            if not self._workers:
                return None
            inputs: list[bytes] = await first_of(
                [self._run_steps(), self._watch_for_deaths(), self._renew_leases()]
            )
            return inputs
        finally:
            await self._end()

    async def _run_steps(self) -> list[bytes]:
        for number, step in enumerate(self._steps[:-1]):
            if step.kind == "ranges":
                await self._run_ranges(number)
            elif step.kind == "partitions":
                workers = zip(range(step.partitions), itertools.cycle(self._workers))
                await all_of(self._run_share(Share(number, partition=p), w) for p, w in workers)
            elif step.kind == "once":
                await self._run_share(Share(number), None)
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
        # Each piece of each range is a task, and a task costs about 4 ms.
        each = 1 if step.pieces else self._cluster.ranges_per_worker
        ranges = cut(all_morsels, len(self._workers), each)
        deal = Deal(
            {morsels: readers.of(step.tables, morsels) for morsels in ranges}, self._workers
        )

        async def keep_busy(worker: str) -> None:
            while (morsels := deal.take(worker)) is not None:
                await self._run_share(Share(number, morsels), worker)

        await all_of(map(keep_busy, deal.workers()))

    async def _run_share(self, share: Share, worker: str | None) -> None:
        """The first piece makes them all. The others follow it, or Dask might move them."""
        pieces = self._steps[share.step].pieces
        shares = [dataclasses.replace(share, piece=piece) for piece in range(pieces)] or [share]
        await finished(self._submit_share(shares[0], worker))
        await all_of(finished(self._submit_share(other, worker)) for other in shares[1:])

    def _submit_share(self, share: Share, worker: str | None) -> Future:
        step = self._steps[share.step]
        inputs = [
            future
            for source in step.inputs
            for future in (
                self._pieces[source, share.partition]
                if self._steps[source].pieces
                else self._futures[source]
            )
        ]
        future = self._submit(
            share.step, worker, _replica.run_step, self._job, share, step.fragment, inputs
        )
        self._pieces[share.step, share.piece].append(future)
        return future

    def _submit(
        self, number: int, worker: str | None, task: Callable[..., object], *arguments: object
    ) -> Future:
        # Dask takes either a wish or a rule. While some worker must be left out, it is the rule.
        is_rule = bool(self.report.left_out)
        workers = [worker] if worker is not None else self._workers if is_rule else None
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

    async def _watch_for_deaths(self) -> None:
        """Dask moves the tasks of a dead worker, unless they are bound to it. Nor does it give a
        newcomer those that found no worker at all.
        """
        rounds_alone = 0
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            alive = set(await self._client.nthreads())
            rounds_alone = 0 if alive else rounds_alone + 1
            if 0 < rounds_alone <= ROUNDS_WITHOUT_WORKERS:
                continue
            dead = [worker for worker in self._workers if worker not in alive]
            if len(dead) == len(self._workers) or (dead and self.report.left_out):
                raise ReplicaUnavailableError(f"worker {dead[0]} died")

    async def _renew_leases(self) -> None:
        """Also finds the workers that hang or stay paused, for which Dask would wait."""
        unwell: set[str] = set()
        while True:
            await asyncio.sleep(RENEWAL_SECONDS)
            alive = await self._client.nthreads()
            workers = [worker for worker in alive if worker not in self.report.left_out]
            answers = await self._ask(workers, _replica.begin_job, self._job)
            before, unwell = unwell, {w for w in self._workers if answers.get(w) is not None}
            for worker in before & unwell:
                raise ReplicaUnavailableError(f"worker {worker}: {answers[worker]}")

    async def _end(self) -> None:
        for futures in self._futures:
            for future in futures:
                future.release()
        # Dask cannot stop a running task, but Starbit can.
        workers = set(await self._client.nthreads()) - self._silent
        for outcome in (await self._ask(workers, _replica.end_job, self._job.id)).values():
            if isinstance(outcome, BaseException):
                continue
            self.report.tasks += outcome[0]
            for stats in outcome[1]:
                self.report.add_stats(stats)
        for task in self.report.tasks:
            if task.morsels is not None:
                tables = self._steps[task.step - 1].tables
                self._cluster.readers.note(tables, task.morsels, task.worker)

    async def _ask(
        self, workers: Iterable[str], call: Callable[..., object], argument: object
    ) -> dict[str, Any]:
        """A worker's answer is an exception if it is silent or gone, or lacks Starbit."""

        async def ask(worker: str) -> object:
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    answers = await self._client.run(
                        call, argument, workers=[worker], on_error="return"
                    )
            except TimeoutError:
                self._silent.add(worker)
                return TimeoutError(f"it did not answer in {ANSWER_SECONDS:g} s")
            return answers.get(worker, ConnectionError("it is gone"))

        workers = list(workers)
        return dict(zip(workers, await asyncio.gather(*map(ask, workers)), strict=True))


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
