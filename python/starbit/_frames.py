"""Tables of other libraries, to and from Arrow. Each is imported when it is first needed."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from starbit._errors import ProgrammingError

if TYPE_CHECKING:
    import pandas
    import pyarrow


class Stream:
    """Offers a capsule to a library that wants an object of the Arrow PyCapsule interface."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def to_capsule(data: Any) -> object:  # noqa: ANN401
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        import pyarrow

        # Left alone, pyarrow would make a column of the row numbers of a filtered frame.
        named = any(name is not None for name in data.index.names)
        data = pyarrow.Table.from_pandas(data, preserve_index=named)
    elif isinstance(data, Mapping):
        import pyarrow

        data = pyarrow.table(dict(data))
    if not hasattr(data, "__arrow_c_stream__"):
        raise ProgrammingError(
            "data must be a dict of columns or have __arrow_c_stream__, as the tables of pyarrow, "
            f"pandas and Polars do; {type(data).__name__} does not"
        )
    return data.__arrow_c_stream__()


def _to_durations(column: "pyarrow.ChunkedArray") -> "pyarrow.Array":
    import pyarrow

    def microseconds(months: int, days: int, nanoseconds: int) -> int:
        return (30 * months + days) * 86_400 * 10**6 + nanoseconds // 1000

    values = [None if parts is None else microseconds(*parts) for parts in column.to_pylist()]
    return pyarrow.array(values, pyarrow.duration("us"))


def with_numpy_types(table: "pyarrow.Table") -> "pyarrow.Table":
    import pyarrow
    import pyarrow.compute

    def convert(column: "pyarrow.ChunkedArray") -> object:
        if pyarrow.types.is_decimal(column.type):
            # The cast alone may miss the nearest float.
            return pyarrow.compute.round(column.cast(pyarrow.float64()), column.type.scale)
        if pyarrow.types.is_date(column.type):
            return column.cast(pyarrow.timestamp("us"))
        return _to_durations(column) if pyarrow.types.is_interval(column.type) else column

    names: dict[str, None] = {}
    for name in table.column_names:
        copies = (f"{name}_{copy}" if copy else name for copy in range(len(names) + 1))
        names[next(copy for copy in copies if copy not in names)] = None
    return pyarrow.Table.from_arrays(list(map(convert, table.columns)), list(names))


def to_pandas(table: "pyarrow.Table", arrow_dtypes: bool) -> "pandas.DataFrame":
    import pandas
    import pyarrow

    def convert(column: "pyarrow.ChunkedArray") -> "pandas.Series":
        if arrow_dtypes:
            return column.to_pandas(types_mapper=pandas.ArrowDtype)
        # With NULLs, NumPy would make floats of integers and objects of booleans.
        if column.null_count and pyarrow.types.is_boolean(column.type):
            return column.to_pandas(types_mapper=lambda _: pandas.BooleanDtype())
        if column.null_count and pyarrow.types.is_integer(column.type):
            name = str(column.type).replace("uint", "UInt").replace("int", "Int")
            return column.to_pandas(types_mapper=lambda _: pandas.api.types.pandas_dtype(name))
        return column.to_pandas()

    frame = pandas.DataFrame(dict(enumerate(map(convert, table.columns))))
    frame.columns = table.column_names
    return frame
