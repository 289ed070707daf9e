import datetime
import os
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import starbit


def count(db, table):
    return db.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]


def test_module_attributes():
    assert (starbit.apilevel, starbit.paramstyle, starbit.threadsafety) == ("2.0", "qmark", 2)
    assert all(hasattr(starbit, name) for name in starbit.__all__)


def test_fetching_crosses_batches(db):
    db.append("t", {"n": range(10_000)}, create=True)
    cursor = db.execute("SELECT n FROM t ORDER BY n")
    assert cursor.fetchone() == (0,)
    assert cursor.fetchmany() == [(1,)]
    assert cursor.fetchmany(0) == []
    assert cursor.fetchmany(5000) == [(n,) for n in range(2, 5002)]
    assert next(cursor) == (5002,)
    assert cursor.to_arrow()["n"].to_pylist() == list(range(5003, 10_000))
    assert (cursor.fetchone(), cursor.fetchall(), list(cursor)) == (None, [], [])


def test_cluster_by(star):
    def keys():
        return star.execute("SELECT cluster_by FROM system.tables WHERE name = 'sale'").fetchone()

    star.cluster_by("sale", "sale_by_city", "qty")
    assert keys() == ("sale_by_city, qty",)
    star.execute("OPTIMIZE TABLE sale")
    assert star.execute("SELECT qty FROM sale").fetchall() == [(3,), (5,), (7,)]
    with pytest.raises(starbit.ProgrammingError, match="has no column or join index city"):
        star.cluster_by("sale", "city")
    star.begin()
    star.cluster_by("sale", "qty")
    star.rollback()
    assert keys() == ("sale_by_city, qty",)
    star.cluster_by("sale")
    assert keys() == (None,)


def test_description_and_rowcount(star):
    cursor = star.execute("SELECT city, 1.50 AS price, DATE '2024-01-01' AS day FROM shop")
    assert [column[0] for column in cursor.description] == ["city", "price", "day"]
    assert [column[1] for column in cursor.description] == [
        starbit.STRING,
        starbit.NUMBER,
        starbit.DATETIME,
    ]
    assert cursor.description[1] == ("price", "DECIMAL(3,2)", None, None, 3, 2, None)
    assert cursor.rowcount == -1
    cursor.execute("DELETE FROM sale WHERE shop_id = ?", [1])
    assert (cursor.rowcount, cursor.description) == (2, None)
    with pytest.raises(starbit.ProgrammingError, match="no rows to fetch"):
        cursor.fetchall()


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -(2**63),
        2**64,
        -(10**38) + 1,
        0.1,
        float("inf"),
        "",
        "a\0é'); DROP TABLE t; --",
        Decimal("-12.340"),
        Decimal("0.001"),
        Decimal("1E+5"),
        datetime.date.min,
        datetime.date.max,
        datetime.datetime.max,
        datetime.datetime(1969, 12, 31, 23, 59, 59, 1),
    ],
)
def test_a_parameter_comes_back(db, value):
    assert db.execute("SELECT ?", [value]).fetchall() == [(value,)]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.int32(7), 7),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.float32(0.5), 0.5),
        (np.True_, True),
        (pd.NA, None),
        (pd.NaT, None),
        (np.datetime64("NaT", "ns"), None),
        (np.datetime64("2024-02-29"), datetime.date(2024, 2, 29)),
        (np.datetime64("2024-02-29T01:02", "ns"), datetime.datetime(2024, 2, 29, 1, 2)),
        (pd.Timestamp("2024-02-29 01:00+02:00"), datetime.datetime(2024, 2, 28, 23)),
    ],
)
def test_parameters_of_other_libraries(db, value, expected):
    assert db.execute("SELECT ?", [value]).fetchall() == [(expected,)]


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ("a", starbit.ProgrammingError, "list or tuple"),
        ({"a": 1}, starbit.ProgrammingError, "list or tuple"),
        ([], starbit.ProgrammingError, "1 parameter"),
        ([1j], starbit.ProgrammingError, "complex"),
        ([(0, 1, 0)], starbit.ProgrammingError, "tuple"),
        ([10**38], starbit.DataError, "38 digits"),
        ([Decimal("NaN")], starbit.DataError, "NaN"),
        (["\ud800"], starbit.DataError, "surrogate"),
        ([pd.Timestamp(1)], starbit.DataError, "nanoseconds"),
    ],
)
def test_bad_parameters(db, parameters, error, message):
    with pytest.raises(error, match=message):
        db.execute("SELECT ?", parameters)


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELEC 1", starbit.ProgrammingError),
        ("", starbit.ProgrammingError),
        ("SELECT * FROM nothing", starbit.ProgrammingError),
        ("INSERT INTO shop VALUES (1, 'Rome')", starbit.IntegrityError),
        ("INSERT INTO shop VALUES (3, NULL)", starbit.IntegrityError),
        ("SELECT CAST(qty * 100 AS TINYINT) FROM sale", starbit.DataError),
        ("COMMIT", starbit.OperationalError),
    ],
)
def test_errors_have_their_class(star, sql, error):
    with pytest.raises(error):
        star.execute(sql)


def test_a_cached_statement_follows_the_schema(db):
    for column_type, value in (("INTEGER", 1), ("VARCHAR", "a")):
        db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (c {column_type})")
        db.execute("INSERT INTO t VALUES (?)", [value])
        assert db.execute("SELECT c FROM t WHERE c = ?", [value]).fetchall() == [(value,)]


def test_executemany_writes_one_part(db):
    db.execute("CREATE TABLE t (n INTEGER PRIMARY KEY, s VARCHAR)")
    rows = [(n, None if n % 7 == 0 else str(n)) for n in range(5000)]
    assert db.executemany("INSERT INTO t VALUES (?, ?)", iter(rows)).rowcount == 5000
    assert db.execute("SELECT * FROM t ORDER BY n").fetchall() == rows
    assert count(db, "system.parts") == 1


def test_executemany_is_all_or_nothing(star):
    with pytest.raises(starbit.ProgrammingError, match="parameter set 2"):
        star.executemany("INSERT INTO shop VALUES (?, ?)", [(3, "Rome"), ("x", "Bern")])
    with pytest.raises(starbit.IntegrityError, match="parameter set 2"):
        star.executemany("UPDATE shop SET id = ? WHERE id = ?", [(5, 1), (5, 2)])
    assert star.execute("SELECT id FROM shop ORDER BY id").fetchall() == [(1,), (2,)]
    assert not star.in_transaction


def test_executemany_runs_see_each_other(star):
    star.executemany("INSERT INTO sale SELECT ?, COUNT(*) FROM sale", [(8,), (9,)])
    assert star.execute("SELECT qty FROM sale WHERE shop_id > 2 ORDER BY 1").fetchall() == [
        (3,),
        (4,),
    ]


def test_transactions(star):
    other = star.duplicate()
    star.begin()
    star.append("sale", {"shop_id": [2]})
    assert (star.in_transaction, count(star, "sale"), count(other, "sale")) == (True, 4, 3)
    star.rollback()
    with pytest.raises(KeyError), star.transaction():
        star.execute("TRUNCATE sale")
        raise KeyError
    with star.transaction():
        star.execute("INSERT INTO sale VALUES (2, 2)")
    star.commit()
    assert count(other, "sale") == 4


def test_a_conflict_has_its_own_error(star):
    star.begin()
    count(star, "sale")
    star.duplicate().execute("TRUNCATE sale")
    with pytest.raises(starbit.TransactionConflictError):
        star.execute("INSERT INTO sale VALUES (1, 1)")


def test_a_snapshot_stays_and_refuses_writes(star):
    before = star.snapshot()
    star.overwrite("sale", {"shop_id": [1]})
    assert (count(before, "sale"), count(before.duplicate(), "sale"), count(star, "sale")) == (
        3,
        3,
        1,
    )
    with pytest.raises(starbit.OperationalError, match="snapshot"):
        before.execute("TRUNCATE sale")


def test_statements_commit_and_close_rolls_back(tmp_path):
    db = starbit.connect(tmp_path / "db")
    db.execute(
        "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2)"
    )
    db.sync_to(tmp_path / "copy")
    db.close()
    for name in ("db", "copy"):
        with starbit.connect(tmp_path / name, read_only=True) as again:
            assert (count(again, "t"), again.check()) == (1, [])
            with pytest.raises(starbit.OperationalError, match="read-only"):
                again.execute("TRUNCATE t")
    with pytest.raises(starbit.OperationalError, match="no database"):
        starbit.connect(tmp_path / "missing", create=False)


def test_closing_ends_cursors_and_a_temporary_database(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", os.fspath(tmp_path))
    db = starbit.connect(":memory:")
    cursor = db.execute("SELECT 1")
    assert len(list(tmp_path.iterdir())) == 1
    db.close()
    db.close()
    assert list(tmp_path.iterdir()) == []
    for call in (cursor.fetchall, db.cursor, db.commit, lambda: cursor.execute("SELECT 1")):
        with pytest.raises(starbit.InterfaceError):
            call()


def test_html_is_escaped_and_reads_nothing(db):
    db.append("t", {"<b>": ["<script>&", None] * 40}, create=True)
    cursor = db.execute("SELECT * FROM t")
    html = cursor._repr_html_()
    assert "<script>" not in html and "<b>" not in html
    assert "&lt;script&gt;&amp;" in html and "more follow" in html
    assert len(cursor.fetchall()) == 80


def test_statistics(star):
    star.execute("SET join_strategy = 'join_index'")
    cursor = star.execute("SELECT SUM(qty) FROM sale JOIN shop ON shop_id = id WHERE city = 'Oslo'")
    assert cursor.fetchall() == [(12,)]
    assert cursor.stats["join_index_uses"] == 1
    assert star.progress() == cursor.stats
