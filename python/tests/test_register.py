import gc
import io
import sys
import weakref

import pandas
import polars
import pyarrow
import pytest

import starbit

COLUMNS = {"shop_id": [1, 2, 2, None], "note": ["a", "b", None, "d"]}


@pytest.mark.parametrize("make", [dict, pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_a_frame_joins_a_table_and_can_be_read_again(star, make):
    star.register("It's", make(COLUMNS))
    sql = """SELECT city, count(note) FROM "it's" JOIN shop ON shop_id = id GROUP BY 1 ORDER BY 1"""
    for _ in range(2):
        assert star.execute(sql).fetchall() == [("Lima", 1), ("Oslo", 1)]
    assert star.execute(
        "SELECT count(*) FROM system.parts WHERE schema_name = 'temp'"
    ).fetchone() == (0,)


def test_rows_are_read_in_place_and_let_go(db):
    values = pandas.Series(range(1_000_000)).to_numpy(copy=True)
    alive = weakref.ref(values)
    db.register("t", pyarrow.table({"x": values}).slice(3))
    values[3] = -5
    assert db.execute("SELECT min(x), count(*) FROM t").fetchall() == [(-5, 999_997)]
    unfinished = db.execute("FROM t")
    del values
    db.unregister("T")
    assert [x for (x,) in unfinished.fetchall()] == [-5, *range(4, 1_000_000)]
    unfinished.close()
    gc.collect()
    assert alive() is None
    with pytest.raises(starbit.ProgrammingError, match="no table t"):
        db.execute("FROM t")


def test_only_the_columns_that_are_read_matter(db):
    union = pyarrow.UnionArray.from_sparse(pyarrow.array([0], "int8"), [pyarrow.array([1])])
    db.register("t", pyarrow.table({"x": [1], "odd": union, "none": [None], "list": [[1, 2]]}))
    assert db.execute("SELECT x, none, list FROM t").fetchall() == [(1, None, "[1,2]")]
    with pytest.raises(starbit.ProgrammingError, match="odd"):
        db.execute("FROM t")


def test_it_replaces_a_view_but_no_table_and_stays_with_its_connection(db):
    db.register("t", {"x": [1]})
    db.register("t", {"y": [2]})
    assert db.execute("SELECT y FROM t").fetchall() == [(2,)]
    with pytest.raises(starbit.ProgrammingError):
        db.duplicate().execute("FROM t")
    db.execute("CREATE TEMP TABLE own AS SELECT 3")
    with pytest.raises(starbit.ProgrammingError, match="own"):
        db.register("own", {"x": [1]})
    db.unregister("own")
    assert db.execute("FROM own").fetchall() == [(3,)]


def test_df_is_ready_for_arithmetic(star):
    frame = star.execute("SELECT sum(qty) AS revenue, DATE '2024-03-01' AS day FROM sale").df()
    assert ((frame.revenue * 1.5)[0], frame.day.dt.month[0]) == (22.5, 3)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_where_someone_looks(monkeypatch, is_terminal):
    class Screen(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(starbit._progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(starbit._progress, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(sys, "stderr", Screen())
    with pytest.raises(starbit.QueryCancelledError):
        starbit.connect().execute(
            "SELECT max(range % 1234567) FROM range(1000000000000) SETTINGS timeout = '500ms'"
        )
    shown = sys.stderr.getvalue()
    assert ("Running for" in shown and shown.endswith(" \r")) if is_terminal else shown == ""
