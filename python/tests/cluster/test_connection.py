"""A cluster connection is used as a local one is."""

import itertools
import shutil
import subprocess
import sys

import pytest

import starbit
import starbit.dask
from starbit.dask._ranges import Deal, cut

BY_CITY = "SELECT city, SUM(qty) FROM sale JOIN shop ON shop_id = shop.id GROUP BY 1 ORDER BY 1"


def explain(db, sql):
    return "\n".join(line for (line,) in db.execute("EXPLAIN " + sql))


def local_answer(path, sql):
    with starbit.connect(path) as local:
        return local.execute(sql).fetchall()


def test_cheap_query_stays_local(client, sales):
    db = starbit.dask.connect(client, sales)
    assert db.execute(BY_CITY).fetchall() == local_answer(sales, BY_CITY)
    assert db.last_run is None
    assert explain(db, BY_CITY).startswith("Local: too cheap to gain")


def test_costly_query_is_distributed_unasked(client, sales):
    sql = """SELECT COUNT(*) FROM sale a JOIN sale b ON a.id + b.qty < b.id * 100
             WHERE b.id < 3000 SETTINGS threads = 1"""
    db = starbit.dask.connect(client, sales)
    assert db.execute(sql).fetchall() == local_answer(sales, sql)
    assert len(db.last_run.tasks) > 2


def test_parameters_scripts_and_frames(client, sales):
    db = starbit.dask.connect(client, sales, force=True)
    sql = "SELECT COUNT(*) AS n FROM sale JOIN shop ON shop_id = shop.id WHERE city = ?"
    assert db.execute(sql, ["city 0' OR 'a' = 'a"]).fetchall() == [(0,)]
    cursor = db.execute("DELETE FROM sale WHERE id >= 100; SELECT COUNT(*) AS n FROM sale")
    assert cursor.to_arrow().to_pydict() == {"n": [100]}
    assert cursor.stats["morsels_done"] >= db.last_run.stats["morsels_done"] > 0
    assert db.execute("INSERT INTO sale VALUES (?, 1, 1)", [7]).rowcount == 1
    assert db.last_run is None


def test_error_of_a_worker_keeps_its_class(client, sales):
    db = starbit.dask.connect(client, sales, force=True)
    with pytest.raises(starbit.DataError, match="overflow"):
        db.execute("SELECT MAX(id * 9223372036854775807) FROM sale")
    assert db.execute("SELECT MAX(id) FROM sale").fetchall() == [(524287,)]


def test_snapshot_and_transactions(client, sales):
    db = starbit.dask.connect(client, sales, force=True)
    before, count = db.snapshot(), "SELECT COUNT(*) FROM sale"
    with db.transaction():
        db.execute("DELETE FROM sale WHERE id >= 10")
        assert db.execute(count).fetchall() == [(10,)]
        assert db.last_run is None
        assert "open transaction" in explain(db, count)
    db.execute("OPTIMIZE TABLE sale")
    for connection, rows in [(before, 524288), (db.duplicate(), 10)]:
        assert connection.execute(count).fetchall() == [(rows,)]
        assert connection.last_run.tasks


def test_file_of_the_coordinator_is_broadcast(client, sales, tmp_path):
    file = tmp_path / "targets.csv"
    file.write_text("shop,target\n1,5\n2,6\n")
    sql = f"""SELECT shop, COUNT(*) FROM sale JOIN read_csv('{file}') t ON shop_id = shop
              WHERE qty >= target GROUP BY 1 ORDER BY 1"""
    db = starbit.dask.connect(client, sales, force=True)
    assert "broadcast from the coordinator" in explain(db, sql)
    assert db.execute(sql).fetchall() == local_answer(sales, sql)


def test_subquery_is_computed_once_unless_too_large(client, sales):
    sql = """SELECT COUNT(*) FROM sale
             JOIN (SELECT shop_id AS s, MAX(id) AS last FROM sale GROUP BY 1) ON shop_id = s
             WHERE id > last - 100"""
    for limit, text, broadcasts in [(1 << 20, "from one replica", 1), (1, "each replica", 0)]:
        db = starbit.dask.connect(client, sales, force=True, max_broadcast_bytes=limit)
        assert text in explain(db, sql)
        assert db.execute(sql).fetchall() == [(100,)]
        assert sum(task.morsels is None for task in db.last_run.tasks) == broadcasts


def test_range_returns_to_its_last_reader(client, sales):
    db = starbit.dask.connect(client, sales, force=True, ranges_per_worker=1)
    first, second = sorted(client.nthreads())
    db._cluster.readers.note("sale", range(4), second)
    db._cluster.readers.note("sale", range(4, 8), first)
    for sql in (BY_CITY, "SELECT MIN(qty) FROM sale"):
        db.execute(sql)
        readers = {task.morsels: task.worker for task in db.last_run.tasks}
        assert readers == {range(4): second, range(4, 8): first}


def test_idle_worker_takes_from_the_end_of_the_longest_queue():
    ranges = cut(range(3, 14), 2, 2)
    assert list(map(len, ranges)) == [3, 2, 3, 3]
    assert list(itertools.chain(*ranges)) == list(range(3, 14))
    deal = Deal(dict.fromkeys(ranges), ["slow", "fast"])
    assert deal.take("slow") == ranges[0]
    assert [deal.take("fast") for _ in range(4)] == [ranges[2], ranges[3], ranges[1], None]


def test_directory_replaced_under_the_workers(client, sales):
    starbit.dask.connect(client, sales, force=True).execute(BY_CITY)
    shutil.rmtree(sales)
    db = starbit.dask.connect(client, sales, force=True, create=True)
    db.execute("CREATE TABLE sale (id INTEGER); INSERT INTO sale VALUES (42)")
    assert db.execute("SELECT MAX(id) FROM sale").fetchall() == [(42,)]
    assert db.last_run.tasks


def test_bad_arguments(client, sales, tmp_path):
    with pytest.raises(starbit.OperationalError, match="nowhere"):
        starbit.dask.connect(client, tmp_path / "nowhere")
    with pytest.raises(starbit.ProgrammingError, match="temporary"):
        starbit.dask.connect(client, ":memory:")
    with pytest.raises(starbit.ProgrammingError, match=r"distributed\.Client"):
        starbit.dask.connect("tcp://127.0.0.1:1", sales)


def test_import_without_dask_names_the_extra():
    code = "import sys; sys.modules['distributed'] = None; import starbit.dask"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "pip install 'starbit[dask]'" in done.stderr
