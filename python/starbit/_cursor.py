"""The cursor of DB-API 2.0, which is also the result of a statement."""

import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from starbit import _errors, _frames, _html, _native

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from starbit._connection import Connection

Row = tuple[Any, ...]
Parameters = Sequence[object] | Mapping[str, object]


class ColumnDescription(NamedTuple):
    name: str
    type_code: str
    display_size: None = None
    internal_size: None = None
    precision: int | None = None
    scale: int | None = None
    null_ok: None = None


def warn(messages: list[str]) -> None:
    """Issues each message as a warning at the nearest caller outside this package."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") in ("starbit", "starbit.dask"):
        level += 1
    for message in messages:
        warnings.warn(message, _errors.Warning, stacklevel=level)


class Cursor:
    """Runs statements and reads the rows of the last. Rows are computed as they are read, and each
    is read once, whether as a tuple or through Arrow. Use it from one thread at a time.
    """

    __slots__ = ("__weakref__", "_closed", "_rows", "arraysize", "connection", "rowcount")

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1
        self._rows: _native.Rows | None = None
        self._closed = False

    def execute(self, sql: str, parameters: Parameters | None = None) -> Self:
        """Runs a statement with values for its `?` marks. Without any, `sql` may hold several."""
        self._reset()
        with self.connection._waiting:
            rows = self._rows = self.connection._run(sql, parameters)
        if (changed := rows.rows_changed()) is not None:
            self.rowcount = changed
        if messages := rows.warnings():
            warn(messages)
        return self

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> Self:
        """Runs a write once for each set. Outside a transaction, all runs commit or none."""
        self._reset()
        statement = self.connection._prepared(sql)
        with self.connection._waiting:
            self.rowcount = self.connection._open().execute_many(statement, parameter_sets)
        return self

    @property
    def description(self) -> list[ColumnDescription] | None:
        if self._rows is None or not self._rows.has_fields():
            return None
        return [
            ColumnDescription(name, kind, precision=digits or None, scale=scale if digits else None)
            for name, kind, digits, scale in self._rows.fields()
        ]

    @property
    def stats(self) -> dict[str, int]:
        """What the statement has read and used so far, such as "rows_read"."""
        return {} if self._rows is None else self._rows.stats()

    def fetchone(self) -> Row | None:
        rows = self._result().fetch(1)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        size = self.arraysize if size is None else size
        if size < 0:
            raise _errors.ProgrammingError(f"cannot fetch {size} rows")
        with self.connection._waiting:
            return self._result().fetch(min(size, sys.maxsize))

    def fetchall(self) -> list[Row]:
        with self.connection._waiting:
            return self._result().fetch(sys.maxsize)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        if rows := self._result().fetch(1):
            return rows[0]
        raise StopIteration

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Streams the remaining rows. They keep their own types, as the protocol allows."""
        return self._result().to_arrow_stream()

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        rows = self._result()
        try:
            with self.connection._waiting:
                return pyarrow.RecordBatchReader.from_stream(self).read_all()
        except (pyarrow.ArrowException, OSError) as error:
            failure = error
        rows.peek(1)  # If the query failed, this raises its own error.
        raise failure

    def to_pandas(self, *, arrow_dtypes: bool = False) -> "pandas.DataFrame":
        """Integers and booleans that have NULLs get pandas' nullable types, and a NULL float
        becomes NaN. With `arrow_dtypes`, every column is an ArrowDtype, and the two stay apart.
        """
        return _frames.to_pandas(self.to_arrow(), arrow_dtypes)

    def df(self) -> "pandas.DataFrame":
        """Like to_pandas, but ready for arithmetic, as DuckDB's: decimals and sums become floats,
        dates datetime64, and intervals timedelta64.
        """
        return _frames.to_pandas(_frames.with_numpy_types(self.to_arrow()), False)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def _repr_html_(self) -> str | None:
        """Shows the next rows, and leaves them unread."""
        if self._rows is None or not self._rows.has_fields():
            return None
        columns = [(name, kind) for name, kind, _, _ in self._rows.fields()]
        return _html.table(columns, self._rows.peek(_html.SHOWN_ROWS + 1))

    def close(self) -> None:
        """Stops an unfinished query."""
        self._closed = True
        self._rows = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as DB-API allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as DB-API allows."""

    def _check_open(self) -> None:
        if self._closed:
            raise _errors.InterfaceError("the cursor or its connection is closed")

    def _reset(self) -> None:
        self._check_open()
        self._rows = None
        self.rowcount = -1

    def _result(self) -> _native.Rows:
        rows = self._rows
        if rows is None or not rows.has_fields():
            self._check_open()
            raise _errors.ProgrammingError(
                "there are no rows to fetch: the cursor has run no query"
            )
        return rows
