"""The type objects and constructors of DB-API 2.0."""

import datetime

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
Binary = bytes


def DateFromTicks(ticks: float) -> datetime.date:  # noqa: N802
    return datetime.date.fromtimestamp(ticks)


def TimeFromTicks(ticks: float) -> datetime.time:  # noqa: N802
    return datetime.datetime.fromtimestamp(ticks).time()


def TimestampFromTicks(ticks: float) -> datetime.datetime:  # noqa: N802
    return datetime.datetime.fromtimestamp(ticks)


class TypeGroup:
    """Equals the type codes of its members, which are SQL spellings such as "DECIMAL(9,2)"."""

    def __init__(self, *names: str) -> None:
        self._names = frozenset(names)

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and other.partition("(")[0] in self._names)

    def __hash__(self) -> int:
        return hash(self._names)


_SIGNED = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")

STRING = TypeGroup("VARCHAR", "JSON")
NUMBER = TypeGroup(
    *_SIGNED, *(f"U{name}" for name in _SIGNED), "FLOAT", "DOUBLE", "DECIMAL", "BOOLEAN"
)
DATETIME = TypeGroup("DATE", "TIME", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE")
BINARY = TypeGroup("BLOB")
ROWID = TypeGroup()
