"""Cuts a step's morsels into ranges, and deals them to the workers."""

import itertools
from collections import Counter, deque
from collections.abc import Sequence


def cut(morsels: range, workers: int, ranges_per_worker: int) -> list[range]:
    """Each worker's ranges grow shorter, so that all end at about the same time. There are fewer if
    the morsels are too few, and with none there is one empty range.
    """
    if len(morsels) <= workers * ranges_per_worker:
        return [range(morsel, morsel + 1) for morsel in morsels] or [morsels]
    weights = [*range(ranges_per_worker, 0, -1)] * workers
    spare, total = len(morsels) - len(weights), sum(weights)
    sums = enumerate(itertools.accumulate(weights, initial=0))
    bounds = [morsels.start + count + spare * weight // total for count, weight in sums]
    return [range(begin, end) for begin, end in itertools.pairwise(bounds)]


class Readers:
    """Remembers which worker last read each morsel, and so is likely to have it cached."""

    def __init__(self) -> None:
        self._by_tables: dict[str, dict[int, str]] = {}

    def note(self, tables: str, morsels: range, worker: str) -> None:
        self._by_tables.setdefault(tables, {}).update(dict.fromkeys(morsels, worker))

    def of(self, tables: str, morsels: range) -> str | None:
        known = self._by_tables.get(tables, {})
        most = Counter(map(known.get, morsels)).most_common(1)
        return most[0][0] if most else None


class Deal:
    """A queue of ranges for each worker. One whose queue is empty takes from the longest."""

    def __init__(self, preferences: dict[range, str | None], workers: Sequence[str]) -> None:
        self._queues: dict[str, deque[range]] = {worker: deque() for worker in workers}
        for i, (morsels, worker) in enumerate(preferences.items()):
            if worker not in self._queues:
                worker = workers[i * len(workers) // len(preferences)]
            self._queues[worker].append(morsels)

    def workers(self) -> list[str]:
        """Those with ranges of their own come first, so that no other takes those at the start."""
        return sorted(self._queues, key=lambda worker: not self._queues[worker])

    def take(self, worker: str) -> range | None:
        if own := self._queues[worker]:
            return own.popleft()
        longest = max(self._queues.values(), key=len)
        return longest.pop() if longest else None
