"""Threads, signals, Parquet and the command."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import starbit

ENDLESS = "SELECT COUNT(*) FROM t a, t b, t c WHERE a.n + b.n + c.n < 0"


@pytest.fixture
def numbers(db):
    db.append("t", {"n": np.arange(100_000)}, create=True)
    return db


def once_running(db, action):
    """Calls `action` on another thread, which could not run if the query held the GIL."""

    def watch():
        while db.progress()["rows_read"] == 0:
            time.sleep(0.001)
        action()

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    return thread


def test_interrupt(numbers):
    once_running(numbers, numbers.interrupt)
    with pytest.raises(starbit.QueryCancelledError):
        numbers.execute(ENDLESS)
    assert numbers.execute("SELECT 1").fetchall() == [(1,)]


def test_ctrl_c(numbers, ctrl_c):
    once_running(numbers, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        numbers.execute(ENDLESS)
    assert numbers.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize("raised", [KeyboardInterrupt, SystemExit])
def test_ctrl_c_in_the_source_of_an_append(numbers, ctrl_c, raised):
    def batches():
        yield pa.record_batch({"n": [1]})
        ctrl_c()
        time.sleep(1000)

    if raised is SystemExit:
        signal.signal(signal.SIGINT, lambda *_: sys.exit())
    with pytest.raises(raised):
        numbers.append("t", pa.RecordBatchReader.from_batches(pa.schema({"n": "int64"}), batches()))
    assert numbers.execute("SELECT COUNT(*) FROM t").fetchall() == [(100_000,)]


def test_ctrl_c_in_an_export(numbers, ctrl_c, tmp_path):
    once_running(numbers, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        numbers.execute(f"COPY ({ENDLESS}) TO '{tmp_path}/t.parquet'")
    assert list(tmp_path.iterdir()) == []


def test_a_held_lock_is_no_conflict(tmp_path):
    with starbit.connect(tmp_path, lock_timeout=0) as db, db.transaction():
        db.execute("CREATE TABLE t (n INTEGER)")
        with pytest.raises(starbit.OperationalError, match="locked") as caught:
            db.duplicate().execute("CREATE TABLE u (n INTEGER)")
        assert caught.type is starbit.OperationalError


def test_dropping_a_cursor_stops_its_query(numbers):
    cursor = numbers.execute("SELECT a.n FROM t a, t b")
    assert cursor.fetchone() is not None
    cursor.close()
    assert numbers.execute("SELECT COUNT(*) FROM t").fetchall() == [(100_000,)]


def test_threads_share_a_connection(star):
    def work(n):
        star.execute("INSERT INTO sale VALUES (?, ?)", [100 + n, n])
        return star.execute("SELECT qty FROM sale WHERE shop_id = ?", [100 + n]).fetchone()[0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == list(range(40))


def test_the_interpreter_ends_cleanly_under_a_busy_thread(tmp_path):
    script = """
import sys, threading, starbit
db = starbit.connect(sys.argv[1])
started = threading.Event()
def ask():
    while db.execute("SELECT 1").fetchall():
        started.set()
threading.Thread(target=ask, daemon=True).start()
started.wait()
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, timeout=60)


def test_parquet_beside_pyarrow(db, tmp_path):
    table = pa.table({"n": np.arange(70_000), "s.x": ["a", None] * 35_000})
    pq.write_table(table, tmp_path / "in.parquet")
    assert db.load("t", tmp_path / "in.parquet") == 70_000
    db.execute(f"COPY (SELECT * FROM t ORDER BY n) TO '{tmp_path}/out.parquet'")
    assert pq.read_table(tmp_path / "out.parquet").equals(table)
    sql = f"""SELECT COUNT("s.x"), MAX(n) FROM '{tmp_path}/out.parquet'"""
    assert db.execute(sql).fetchall() == [(35_000, 69_999)]
    (tmp_path / "bad.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(starbit.DatabaseError, match=r"bad\.parquet"):
        db.load("t", tmp_path / "bad.parquet")


def test_load_options_and_warnings(star, tmp_path):
    (tmp_path / "sale.csv").write_text("1;2\n1;many\n")
    with pytest.warns(starbit.Warning, match="many") as caught:
        rows = star.load("sale", tmp_path / "sale.csv", delimiter=";", header=False, max_errors=1)
    assert (rows, caught[0].filename) == (1, __file__)


def test_every_way_to_write_warns_of_reset_columns(db):
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 1)")
    sql = "INSERT OR REPLACE INTO t (id) VALUES "
    with pytest.warns(starbit.Warning, match="ON CONFLICT DO UPDATE") as caught:
        db.execute(sql + "(1)")
        db.execute(sql + "(1); SELECT 1")
        db.executemany(sql + "(?)", [[1], [2]])
    assert [warning.filename for warning in caught] == [__file__] * 3


def test_a_query_warns_of_what_it_assumed_about_a_file(db, tmp_path):
    (tmp_path / "t.csv").write_bytes("city,n\nMálaga,1\n".encode("latin-1"))
    with pytest.warns(starbit.Warning, match=r"t\.csv"):
        assert db.execute(f"SELECT city FROM '{tmp_path}/t.csv'").fetchall() == [("Málaga",)]


def test_load_takes_lists_and_dicts(db, tmp_path):
    (tmp_path / "t.csv").write_text('"a,""b",n\n2,1\n1,2\n')
    db.load("t", tmp_path / "t.csv", order_by=['a,"b'], types={"n": "DECIMAL(3,1)"})
    assert repr(db.execute("SELECT n FROM t LIMIT 1").fetchone()) == "(Decimal('2.0'),)"


def test_the_command(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "starbit", *words]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)

    pq.write_table(pa.table({"n": [1, 2]}), tmp_path / "t.parquet")
    assert run("load", "db", "t", "t.parquet").returncode == 0
    assert run("sql", "db", "--format", "csv", "-c", "SELECT SUM(n) AS s FROM t").stdout == "s\n3\n"
    assert run("sql", "db", "-c", "SELEC").returncode == 1
    assert run("nonsense").returncode == 2
