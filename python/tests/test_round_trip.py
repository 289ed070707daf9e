import datetime
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import starbit

TEXTS = ["", "a\0b", "twelve bytes", "é" * 40, "日本"]
COLUMNS = {
    "BOOLEAN": (pa.bool_(), [False, True]),
    "TINYINT": (pa.int8(), [-(2**7), 2**7 - 1]),
    "SMALLINT": (pa.int16(), [-(2**15), 2**15 - 1]),
    "INTEGER": (pa.int32(), [-(2**31), 2**31 - 1]),
    "BIGINT": (pa.int64(), [-(2**63), 2**63 - 1]),
    "UTINYINT": (pa.uint8(), [0, 2**8 - 1]),
    "USMALLINT": (pa.uint16(), [0, 2**16 - 1]),
    "UINTEGER": (pa.uint32(), [0, 2**32 - 1]),
    "UBIGINT": (pa.uint64(), [0, 2**64 - 1]),
    "FLOAT": (pa.float32(), [-1.5, math.inf, 2.0**-140]),
    "DOUBLE": (pa.float64(), [0.1, -math.inf, 5e-324]),
    "DECIMAL(9,2)": (pa.decimal128(9, 2), [Decimal("-9999999.99"), Decimal("0.10")]),
    "DECIMAL(38,4)": (pa.decimal128(38, 4), [Decimal("-" + "9" * 34 + ".9999"), Decimal("0.0001")]),
    "DATE": (pa.date32(), [datetime.date.min, datetime.date.max]),
    "TIMESTAMP": (pa.timestamp("us"), [datetime.datetime.min, datetime.datetime.max]),
    "VARCHAR": (pa.string(), TEXTS),
}


def every_type(rows, nulls=True):
    columns = {"n": pa.array(range(rows))}
    for name, (arrow_type, values) in COLUMNS.items():
        cycle = [*values, None] if nulls else values
        columns[name] = pa.array(cycle, arrow_type).take(np.arange(rows) % len(cycle))
    return pa.table(columns)


def create_every_type(db):
    columns = ", ".join(f'"{name}" {name}' for name in COLUMNS)
    db.execute(f"CREATE TABLE t (n BIGINT, {columns})")


def read(db):
    return db.execute("SELECT * FROM t ORDER BY n")


def each_column(table, change):
    return pa.table([change(column) for column in table.columns], names=table.column_names)


def with_strings_as(table, arrow_type):
    return each_column(table, lambda c: c.cast(arrow_type) if c.type == pa.string() else c)


SHAPES = {
    "plain": lambda table: table,
    "chunked": lambda table: pa.Table.from_batches(table.to_batches(max_chunksize=7), table.schema),
    "dictionary": lambda table: each_column(table, lambda c: c.dictionary_encode()),
    "null_entries": lambda table: each_column(table, lambda c: c.dictionary_encode("encode")),
    "large_string": lambda table: with_strings_as(table, pa.large_string()),
    "string_view": lambda table: with_strings_as(table, pa.string_view()),
    "polars": pl.from_arrow,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("start", "rows"), [(0, 100), (13, 50), (5, 0)])
def test_through_pyarrow(db, shape, start, rows):
    table = every_type(100)
    create_every_type(db)
    assert db.append("t", SHAPES[shape](table).slice(start, rows)) == rows
    result = read(db).to_arrow()
    result.validate(full=True)
    assert result.equals(table.slice(start, rows))


def test_many_batches_each_way(db):
    table = every_type(70_003).slice(3)
    db.append("t", table, create=True)
    assert pa.table(read(db)).equals(table)


def test_a_sliced_struct_array(db):
    table = every_type(20)
    db.append("t", table.to_struct_array().slice(3, 9), create=True)
    assert read(db).to_arrow().equals(table.slice(3, 9))


def test_as_tuples(db):
    table = every_type(12)
    rows = [tuple(row.values()) for row in table.to_pylist()]
    create_every_type(db)
    db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.num_columns)})", rows)
    assert read(db).fetchall() == rows


@pytest.mark.parametrize("nulls", [False, True])
@pytest.mark.parametrize(
    "convert",
    [
        lambda cursor: cursor.to_pandas(),
        lambda cursor: cursor.to_pandas(arrow_dtypes=True),
        lambda cursor: cursor.to_polars(),
        pl.DataFrame,
    ],
    ids=["pandas", "pandas_arrow", "polars", "polars_stream"],
)
def test_through_frames(db, convert, nulls):
    table = every_type(30, nulls)
    db.append("t", table, create=True)
    assert db.overwrite("t", convert(read(db))) == 30
    assert read(db).to_arrow().equals(table)


def test_nan_and_negative_zero_stay(db):
    db.append("t", {"n": [0, 1, 2], "x": [math.nan, -0.0, None]}, create=True)
    assert repr(read(db).to_arrow()["x"].to_pylist()) == "[nan, -0.0, None]"


def test_categories_and_a_filtered_frame(db):
    frame = pd.DataFrame({"n": [1, 2, 3, 4], "s": pd.Categorical(["a", None, "b", "a"])})
    db.append("t", frame[frame.n != 3], create=True)
    db.append("t", frame[frame.n == 3].set_index("n"))
    db.append("t", pl.DataFrame({"n": [5], "s": ["c"]}, schema_overrides={"s": pl.Categorical}))
    assert read(db).fetchall() == [(1, "a"), (2, None), (3, "b"), (4, "a"), (5, "c")]


MOMENT = datetime.datetime(1969, 7, 20, 20, 17, 40)


@pytest.mark.parametrize(
    ("array", "column_type", "expected"),
    [
        *[
            (pa.array([MOMENT], pa.timestamp(unit)), "TIMESTAMP", MOMENT)
            for unit in ("s", "ms", "ns")
        ],
        (pa.array([MOMENT], pa.timestamp("us", "Asia/Tokyo")), "TIMESTAMP", MOMENT),
        (pa.array([MOMENT.date()], pa.date64()), "DATE", MOMENT.date()),
        (pa.array([datetime.datetime(2024, 2, 29)]), "DATE", datetime.date(2024, 2, 29)),
        *[
            (pa.array([Decimal("-1.50")], make(9, 2)), "DECIMAL(5,1)", Decimal("-1.5"))
            for make in (pa.decimal32, pa.decimal64, pa.decimal256)
        ],
        (pa.array([3.0]), "TINYINT", 3),
        (pa.array([0.1 + 0.2]), "DECIMAL(5,2)", Decimal("0.30")),
        (pa.array(["2024-02-29"]), "DATE", datetime.date(2024, 2, 29)),
        (pa.array([b"bytes"]), "VARCHAR", "bytes"),
        (pa.nulls(1), "DATE", None),
    ],
)
def test_conversions(db, array, column_type, expected):
    db.execute(f"CREATE TABLE t (c {column_type})")
    db.append("t", pa.table({"C": array}))
    assert db.execute("SELECT c FROM t").fetchall() == [(expected,)]


@pytest.mark.parametrize(
    ("array", "column_type", "message"),
    [
        (pa.array([1.5]), "INTEGER", "1.5 does not fit"),
        (pa.array([300]), "TINYINT", "out of range"),
        (pa.array([2]), "BOOLEAN", "does not fit"),
        (pa.array([Decimal("1.005")]), "DECIMAL(9,2)", "does not fit"),
        (pa.array(["1.5"]), "INTEGER", "does not fit"),
        (pa.array([MOMENT]), "DATE", "does not fit"),
        (pa.array([1], pa.timestamp("ns")), "TIMESTAMP", "nanoseconds"),
        (pa.array([2**62], pa.timestamp("s")), "TIMESTAMP", "out of range"),
        (pa.array([2**30], pa.date32()), "DATE", "out of range"),
        (pa.array([Decimal(10**40)], pa.decimal256(50, 0)), "DOUBLE", "out of range"),
        (pa.array([b"\xc3", b"\xa9"]), "VARCHAR", "UTF-8"),
        (pa.array([[1]]), "INTEGER", "cannot cast"),
        (pa.array([1]), "DATE", "input has BIGINT"),
    ],
)
def test_a_value_that_would_change_is_refused(db, array, column_type, message):
    db.execute(f"CREATE TABLE t (c {column_type}); INSERT INTO t VALUES (NULL)")
    with pytest.raises(starbit.DatabaseError, match=f"column c.*{message}"):
        db.overwrite("t", pa.table({"c": array}))
    assert db.execute("SELECT c FROM t").fetchall() == [(None,)]


def test_columns_match_by_name(star):
    star.overwrite("sale", {"shop_id": [9]})
    star.append("sale", {"qty": [4], "shop_id": [8]})
    assert star.execute("SELECT * FROM sale ORDER BY 1").fetchall() == [(8, 4), (9, 1)]
    for table, data, message in (
        ("sale", {"qyt": [1]}, "no column qyt"),
        ("shop", {"id": [5]}, "lacks column city"),
        ("sael", {"qty": [1]}, "did you mean sale"),
        ("sale", [1, 2], "__arrow_c_stream__"),
    ):
        with pytest.raises(starbit.ProgrammingError, match=message):
            star.append(table, data)


def test_a_failing_stream_writes_nothing(db):
    batch = pa.record_batch({"n": [1]})

    def batches():
        yield batch
        db.execute("SELECT 1")

    with pytest.raises(starbit.Error, match="connection is busy"):
        db.append("t", pa.RecordBatchReader.from_batches(batch.schema, batches()), create=True)
    assert db.execute("SELECT * FROM system.tables").fetchall() == []


def test_a_result_feeds_a_write(star):
    assert star.append("sale", star.execute("SELECT shop_id, qty * 2 AS qty FROM sale")) == 3
    assert star.execute("SELECT SUM(qty) FROM sale").fetchall() == [(45,)]


def test_a_late_error_keeps_its_class(db):
    db.append("t", {"n": np.arange(70_000)}, create=True)
    cursor = db.execute("SELECT CAST(n AS USMALLINT) FROM t")
    with pytest.raises(starbit.DataError, match="65536"):
        cursor.to_arrow()


@pytest.mark.parametrize("kind", [None, "category"])
def test_period_is_refused(db, kind):
    frame = pd.DataFrame(
        {"month": pd.Series(pd.period_range("2024-01", periods=2, freq="M"), dtype=kind)}
    )
    with pytest.raises(starbit.ProgrammingError, match=r"month.*pandas period.*to_timestamp"):
        db.append("t", frame, create=True)


def test_period_leaves_the_other_columns_of_a_file_readable(db, tmp_path):
    path = tmp_path / "periods.parquet"
    pd.DataFrame({"a": [1, 2], "p": pd.period_range("2024-01", periods=2, freq="M")}).to_parquet(
        path
    )
    assert db.execute(f"SELECT sum(a) FROM '{path}'").fetchall() == [(3,)]
    with pytest.raises(starbit.Error, match="pandas period"):
        db.execute(f"SELECT p FROM '{path}'").fetchall()
