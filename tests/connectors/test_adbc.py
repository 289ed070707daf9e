import datetime
import subprocess
import sys
import threading
import uuid
from decimal import Decimal

import adbc_driver_manager.dbapi as dbapi
import pandas
import polars
import pyarrow
import pytest

import starbit
import starbit.adbc


@pytest.fixture
def link(tmp_path):
    with starbit.adbc.connect(tmp_path / "db") as connection:
        yield connection


def rows(link, sql, parameters=None):
    with link.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def test_values_come_back_as_they_were_bound(link):
    values = (
        None, True, -(2**63), 0.1, Decimal("-1.50"), "é'", b"\xff\0", uuid.uuid4(),
        datetime.date(2024, 2, 29), datetime.time(1, 2, 3),
        datetime.datetime(2024, 1, 1, 1, 1, 1, 1),
        pyarrow.MonthDayNano([1, -2, 3000]),
    )  # fmt: skip
    assert rows(link, f"SELECT {', '.join('?' * len(values))}", values) == [values]
    assert rows(link, "SELECT $a - $b", {"b": 1, "a": 3}) == [(2,)]


def test_each_bound_row_is_a_run(link):
    with link.cursor() as cursor:
        cursor.execute("CREATE TABLE t (x BIGINT PRIMARY KEY, s VARCHAR)")
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [(1, "a"), (2, None), (3, "c")])
        assert cursor.rowcount == 3
        with pytest.raises(dbapi.IntegrityError):
            cursor.executemany("INSERT INTO t VALUES (?, 'x')", [(4,), (1,)])
    query = "SELECT s FROM t WHERE x = ?"
    assert rows(link, query, pyarrow.record_batch({"x": [3, 9, 1]})) == [("c",), ("a",)]
    assert rows(link, query, pyarrow.table({"x": pyarrow.array([], "int64")})) == []


def test_ingest_modes(link):
    table = pyarrow.table({"id": [1, 2], "city": ["Oslo", "Lima"]})
    with link.cursor() as cursor:
        with pytest.raises(dbapi.ProgrammingError, match="NOT_FOUND"):
            cursor.adbc_ingest("a.b", table, "append")
        assert cursor.adbc_ingest("a.b", table) == 2
        with pytest.raises(dbapi.ProgrammingError, match="ALREADY_EXISTS"):
            cursor.adbc_ingest("a.b", table)
        cursor.adbc_ingest("a.b", table.to_batches()[0], "create_append")
        assert rows(link, 'SELECT count(*) FROM "a.b"') == [(4,)]
        assert cursor.adbc_ingest("a.b", table.select(["city"]), "replace") == 2
        assert rows(link, 'FROM "a.b"') == [("Oslo",), ("Lima",)]
        cursor.adbc_ingest("own", table, temporary=True)
        cursor.execute("CREATE SCHEMA mart")
        cursor.adbc_ingest("own", table.slice(1), db_schema_name="mart")
    assert rows(link, "SELECT count(*) FROM temp.own, mart.own m") == [(2,)]


def test_transactions(link, tmp_path):
    other = starbit.connect(tmp_path / "db")
    rows(link, "CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (1)")
    assert other.execute("SHOW TABLES").fetchall() == []
    link.commit()
    rows(link, "DELETE FROM t")
    link.rollback()
    assert rows(link, "FROM t") == [(1,)]
    other.execute("DELETE FROM t")
    with pytest.raises(dbapi.Error) as conflict:
        rows(link, "INSERT INTO t VALUES (2)")
    assert conflict.value.sqlstate == "40001"


def test_metadata(link):
    rows(
        link,
        """CREATE TABLE shop (a INTEGER, b DECIMAL(5,2), PRIMARY KEY (b, a));
        CREATE VIEW v AS FROM shop;
        CREATE TABLE sale (x DECIMAL(5,2), y INTEGER CHECK (y > 0),
          FOREIGN KEY (x, y) REFERENCES shop)""",
    )
    assert link.adbc_get_info()["vendor_name"] == "Starbit"
    assert "VIEW" in link.adbc_get_table_types()
    assert (link.adbc_current_catalog, link.adbc_current_db_schema) == ("db", "main")
    assert link.adbc_get_table_schema("v").types == [pyarrow.int32(), pyarrow.decimal128(5, 2)]
    with pytest.raises(dbapi.ProgrammingError, match="NOT_FOUND"):
        link.adbc_get_table_schema("missing")

    objects = link.adbc_get_objects(
        catalog_filter="db", db_schema_filter="ma%", table_types_filter=["BASE TABLE"]
    ).read_all()
    objects.validate(full=True)
    sale, shop = objects.to_pylist()[0]["catalog_db_schemas"][0]["db_schema_tables"]
    assert [(c["column_name"], c["xdbc_nullable"]) for c in shop["table_columns"]] == [
        ("a", 0),
        ("b", 0),
    ]
    constraints = {one["constraint_type"]: one for one in sale["table_constraints"]}
    assert constraints.keys() == {"CHECK", "FOREIGN KEY"}
    assert constraints["FOREIGN KEY"]["constraint_column_names"] == ["x", "y"]
    assert [
        one["fk_column_name"] for one in constraints["FOREIGN KEY"]["constraint_column_usage"]
    ] == ["b", "a"]
    assert link.adbc_get_objects(depth="catalogs").read_all()["catalog_db_schemas"].null_count == 2

    with link.cursor() as cursor:
        assert cursor.adbc_execute_schema("SELECT a FROM shop").names == ["a"]
        assert len(cursor.adbc_prepare("SELECT ?, ?")) == 2


def test_cancel(link):
    with link.cursor() as cursor:
        done = threading.Event()

        def keep_cancelling():
            while not done.wait(0.05):
                cursor.adbc_cancel()

        canceller = threading.Thread(target=keep_cancelling)
        canceller.start()
        with pytest.raises(dbapi.OperationalError, match="CANCELLED"):
            cursor.execute("SELECT max(range % 1234567) FROM range(1000000000000)")
        done.set()
        canceller.join()
    assert rows(link, "SELECT 1") == [(1,)]


def test_polars_and_pandas(link):
    frame = polars.DataFrame({"x": [1, None], "s": ["a", "b"]})
    frame.write_database("p", link, engine="adbc")
    assert polars.read_database("FROM p", link).equals(frame)
    other = pandas.DataFrame({"x": [1.5, 2.5]})
    for mode in ("fail", "replace"):
        other.to_sql("d", link, index=False, if_exists=mode)
    assert pandas.read_sql("SELECT * FROM d", link).equals(other)


def test_manifest_finds_the_driver_by_name(tmp_path, monkeypatch):
    (tmp_path / "starbit.toml").write_bytes(
        subprocess.check_output([sys.executable, "-m", "starbit.adbc"])
    )
    monkeypatch.setenv("ADBC_DRIVER_PATH", str(tmp_path))
    with dbapi.connect(f"starbit:///{tmp_path}/db") as link:
        assert link.adbc_current_catalog == "db"
    with pytest.raises(dbapi.NotSupportedError, match="no option 'colour'"):
        dbapi.connect("starbit", db_kwargs={"colour": "red"})
