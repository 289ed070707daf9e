"""Compares the answers of two engines."""

import polars as pl
import pyarrow as pa


def plain(column):
    """DuckDB gives UUID and JSON as text."""
    if not isinstance(column.type, pa.BaseExtensionType):
        return column
    return pa.array([value and str(value) for value in column.to_pylist()], pa.string())


def frame(arrow):
    return pl.from_arrow(pa.table({f"c{n}": plain(c) for n, c in enumerate(arrow.columns)}))


def differ(ours, theirs, ordered):
    """Returns a description of how two frames differ, or None."""
    if ours.shape != theirs.shape:
        return f"{ours.height} rows, and DuckDB has {theirs.height}"
    if ours.is_empty():
        return None
    ours = ours.cast({n: t for n, t in theirs.schema.items() if not t.is_decimal()}, strict=False)
    if ordered:
        ours, theirs = ours.with_row_index(), theirs.with_row_index()
    if ours.hash_rows().sum() == theirs.hash_rows().sum():
        return None
    floats = [name for name, type_ in theirs.schema.items() if type_.is_float()]
    order = [name for name in theirs.columns if name not in floats] + [
        pl.col(name).round_sig_figs(9) for name in floats
    ]
    ours, theirs = ours.sort(order), theirs.sort(order)
    for name in theirs.columns:
        a, b = ours[name], theirs[name]
        equal = a.eq_missing(b)
        if name in floats:
            equal |= (b.is_finite() & ((a - b).abs() <= b.abs() * 1e-9 + 1e-9)).fill_null(False)
        if not equal.all():
            row = equal.arg_min()
            return f"the row {ours.row(row)}, and DuckDB has {theirs.row(row)}"
    return None
