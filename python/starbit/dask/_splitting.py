"""How a connection wants its queries split, which depends on its workers."""

import asyncio
import concurrent.futures
import time

from distributed import Client

from starbit import _native

REFRESH_SECONDS = 1.0
FIRST_ANSWER_SECONDS = 5.0
UNLIMITED = 2**64 - 1


class Splitting:
    """No statement waits for the scheduler, so the workers are those of a moment ago."""

    def __init__(
        self, client: Client, force: bool, max_broadcast_bytes: int, shuffle: bool | None
    ) -> None:
        self._client = client
        self._force = force
        self._max_broadcast_bytes = max_broadcast_bytes
        self._shuffle = shuffle
        self._memory_limits: list[int] = []  # Of each worker.
        self._asked = -REFRESH_SECONDS
        if answer := self._refresh():
            concurrent.futures.wait([answer], FIRST_ANSWER_SECONDS)

    def options(self) -> _native.SplitOptions:
        self._refresh()
        limits = self._memory_limits
        gains = len(limits) > 1 if self._shuffle is None else self._shuffle
        return _native.SplitOptions(
            self._force,
            self._max_broadcast_bytes,
            max(len(limits), 1) if gains else 0,
            bool(self._shuffle),
            min(limits, default=UNLIMITED) // 2,
        )

    def _refresh(self) -> concurrent.futures.Future[None] | None:
        if time.monotonic() < self._asked + REFRESH_SECONDS or self._client.status != "running":
            return None
        self._asked = time.monotonic()
        return asyncio.run_coroutine_threadsafe(self._ask(), self._client.loop.asyncio_loop)

    async def _ask(self) -> None:
        workers = (await self._client.scheduler.identity(n_workers=-1))["workers"]
        self._memory_limits = [worker["memory_limit"] or UNLIMITED for worker in workers.values()]
