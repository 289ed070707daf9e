"""Times, instants, UUIDs, bytes, JSON and intervals on their way in and out, and schemas."""

import datetime
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import starbit

COLUMNS = "(a TIME, b TIMESTAMPTZ, c UUID, d BLOB, e JSON, f INTERVAL)"
ROW = (
    datetime.time(23, 59, 58, 123456),
    datetime.datetime(1969, 7, 20, 20, 17, 40, 5, tzinfo=datetime.UTC),
    uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6"),
    b'\x00\xff\\,"\n',
    '{"a": [1, "é,\\n"]}',
    datetime.timedelta(days=-3, seconds=7, microseconds=9),
)
ROWS = [ROW, (None,) * len(ROW)]


def rows_of(db, table):
    return db.execute(f"SELECT * FROM {table} ORDER BY a").fetchall()


@pytest.fixture
def typed(db):
    db.execute(f"CREATE TABLE t {COLUMNS}; CREATE TABLE other {COLUMNS}")
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", ROWS)
    return db


def test_parameters_and_results(typed):
    assert rows_of(typed, "t") == ROWS
    for name, value in zip("abcdef", ROW, strict=True):
        assert typed.execute(f"SELECT count(*) FROM t WHERE {name} = ?", [value]).fetchone() == (1,)


def test_arrow(typed):
    table = typed.execute("FROM t").to_arrow()
    assert table.schema.types[:2] == [pa.time64("us"), pa.timestamp("us", "UTC")]
    typed.append("other", table)
    assert rows_of(typed, "other") == ROWS


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_files(typed, tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    typed.execute(f"SET TimeZone = 'Asia/Tokyo'; COPY t TO '{path}'; COPY other FROM '{path}'")
    assert typed.execute("FROM other ORDER BY a").fetchall()[0][:4] == ROW[:4]
    assert typed.execute(
        "SELECT count(*) FROM t JOIN other USING (f) WHERE json(t.e) = json(other.e)"
    ).fetchone() == (1,)
    assert rows_of(typed, "other")[1] == ROWS[1]


def test_other_programs_read_the_parquet_types(typed, tmp_path):
    typed.execute(f"COPY (SELECT a, b, c, d FROM t WHERE a = a) TO '{tmp_path}/t.parquet'")
    assert tuple(pq.read_table(tmp_path / "t.parquet").to_pylist()[0].values()) == ROW[:4]


def test_a_load_reads_local_times_in_the_zone(db, tmp_path):
    (tmp_path / "t.csv").write_text("seen\n2024-07-01 12:00:00\n2024-07-01 12:00:00+00\n")
    db.execute("CREATE TABLE t (seen TIMESTAMPTZ); SET TimeZone = 'Europe/Oslo'")
    db.execute(f"COPY t FROM '{tmp_path}/t.csv'")
    assert [seen.hour for (seen,) in db.execute("FROM t ORDER BY seen")] == [10, 12]


def test_computed_intervals_are_text_until_asked_otherwise(db):
    sql = "SELECT INTERVAL 2 DAY"
    assert db.execute(sql).fetchone() == ("2 days",)
    db.execute("SET intervals_as_text = off")
    assert db.execute(sql).fetchone() == (datetime.timedelta(days=2),)


def test_named_parameters(db):
    assert db.execute("SELECT $b - $a, $B", {"a": 1, "b": 5}).fetchone() == (4, 5)
    with pytest.raises(starbit.ProgrammingError, match=r"no value was given for \$b"):
        db.execute("SELECT $a, $b", {"a": 1})


def test_appends_fill_generated_columns_and_obey_constraints(db):
    db.execute("""
        CREATE SCHEMA mart;
        CREATE TABLE mart.shop (id INTEGER PRIMARY KEY); INSERT INTO mart.shop VALUES (1);
        CREATE TABLE mart.sale (n SERIAL, shop INTEGER REFERENCES mart.shop,
          qty INT CHECK (qty > 0))
    """)
    db.append("mart.sale", {"shop": [1, None], "qty": [2, 3]})
    with pytest.raises(starbit.IntegrityError, match=r"is not in table mart\.shop"):
        db.append("mart.sale", {"shop": [1, 2], "qty": [1, 1]})
    with pytest.raises(starbit.IntegrityError, match="CHECK"):
        db.append("mart.sale", {"shop": [1], "qty": [0]})
    assert db.execute("FROM mart.sale ORDER BY n").fetchall() == [(1, 1, 2), (2, None, 3)]


def test_temporary_tables_are_private_and_need_no_writable_database(tmp_path):
    with starbit.connect(tmp_path / "db") as writer:
        writer.execute("CREATE TABLE t AS SELECT 1 AS n")
    files = sorted((tmp_path / "db").iterdir())
    with (
        starbit.connect(tmp_path / "db", read_only=True) as first,
        starbit.connect(tmp_path / "db", read_only=True) as second,
    ):
        first.execute("CREATE TEMP TABLE t AS SELECT n + range AS n FROM t, range(100000)")
        first.execute("DELETE FROM t WHERE n > 3; CREATE TEMP VIEW v AS SELECT sum(n) FROM t")
        assert first.execute("FROM v").fetchone() == (6,)
        assert second.execute("FROM t").fetchall() == [(1,)]
        assert sorted((tmp_path / "db").iterdir()) == files


def test_replacing_a_table_warns_of_the_indexes_that_it_loses(star):
    with pytest.warns(Warning, match="sale_by_city does not apply"):
        star.execute("CREATE OR REPLACE TABLE sale AS SELECT qty FROM sale")
