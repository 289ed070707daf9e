"""What the workers did for a query."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class TaskReport:
    step: int  # As numbered by EXPLAIN.
    worker: str
    morsels: range | None  # None for a step that runs once or in partitions.
    seconds: float  # A worker's first task of a step also builds the tables of its joins.
    result_bytes: int
    received_bytes: int  # The fragment, and the inputs that came from other machines.
    partition: int | None = None
    piece: int | None = None  # The partition that gets its result.
    peak_memory_bytes: int = 0  # Of its step on that worker, so far.


@dataclass
class RunReport:
    """The tasks of a worker that died are missing."""

    tasks: list[TaskReport] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # Why, by the worker's address.
    gathered_bytes: int = 0  # By the coordinator.
    stats: dict[str, int] = field(default_factory=dict)  # As Cursor.stats, over all workers.

    @property
    def bytes_moved(self) -> int:
        return self.gathered_bytes + sum(task.received_bytes for task in self.tasks)

    def add_stats(self, stats: dict[str, int]) -> None:
        for name, value in stats.items():
            known = self.stats.get(name, 0)
            self.stats[name] = max(known, value) if name == "peak_memory_bytes" else known + value
