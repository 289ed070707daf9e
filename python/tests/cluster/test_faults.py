"""Workers that die, lag or are slow, writers that commit meanwhile, and stopped queries."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import starbit
import starbit.dask
from starbit.dask import _attempt, _replica

from .conftest import busy_workers, start_cluster, wait_until

COUNT = "SELECT COUNT(*), SUM(qty) FROM sale"
SHRINK = "DELETE FROM sale WHERE qty > 0; OPTIMIZE TABLE sale"  # No merge is left to commit later.
ENDLESS = "SELECT COUNT(*) FROM sale a JOIN sale b ON reverse(a.id || '-' || b.id) = 'never'"
WITH_BROADCAST = """
    SELECT shop_id, COUNT(*), COUNT(DISTINCT qty), RANK() OVER (ORDER BY SUM(total))
    FROM sale JOIN (SELECT qty AS q, SUM(id) AS total FROM sale GROUP BY 1) ON qty = q
    GROUP BY 1 ORDER BY 1"""


def hold_tasks(client, workers, step, gate):
    """Makes these workers wait in each task of `step` until the file `gate` exists. A waiting task
    leaves a file beside the gate that is named by its process.
    """

    def install(dask_worker):
        import os
        import time

        from starbit.dask._replica import Replica, replica_of

        replica = replica_of(dask_worker)

        def run(job, share, *rest):
            while share.step + 1 == step and not gate.exists():
                gate.with_name(f"{os.getpid()}.waiting").touch()
                time.sleep(0.005)
            return Replica.run(replica, job, share, *rest)

        replica.run = run

    client.run(install, workers=workers)


def waiting_processes(gate):
    return [int(file.stem) for file in gate.parent.glob("*.waiting")]


def open_queries(client):
    jobs = client.run(lambda dask_worker: list(_replica.replica_of(dask_worker)._queries))
    return set().union(*jobs.values())


@pytest.fixture
def gate(tmp_path):
    yield tmp_path / "gate"
    (tmp_path / "gate").touch()


@pytest.fixture
def background(gate):
    with ThreadPoolExecutor(1) as pool:
        yield lambda db, sql: pool.submit(lambda: db.execute(sql).fetchall())
        gate.touch()


@pytest.mark.parametrize("step", [1, 2, 3])
def test_killed_worker_loses_no_row(client, sales, gate, background, step):
    """Step 1 groups the subquery in ranges, 2 merges and broadcasts it, and 3 joins."""
    expected = starbit.connect(sales).execute(WITH_BROADCAST).fetchall()
    hold_tasks(client, None, step, gate)
    before = set(client.nthreads())
    answer = background(starbit.dask.connect(client, sales, force=True), WITH_BROADCAST)
    wait_until(lambda: waiting_processes(gate))
    os.kill(waiting_processes(gate)[0], signal.SIGKILL)
    wait_until(lambda: not before <= set(client.nthreads()))
    gate.touch()
    assert answer.result() == expected


@pytest.mark.parametrize("step", [2, 3])
def test_pieces_of_a_killed_worker_are_made_again(client, sales, gate, background, step):
    """Steps 1 and 2 shuffle the two sides, and 3 joins them."""
    sql = "SELECT COUNT(*), SUM(a.qty * b.shop_id) FROM sale a FULL JOIN sale b ON a.id = b.id * 3"
    expected = starbit.connect(sales).execute(sql).fetchall()
    hold_tasks(client, None, step, gate)
    before = set(client.nthreads())
    db = starbit.dask.connect(client, sales, force=True, shuffle=True)
    answer = background(db, sql)
    wait_until(lambda: waiting_processes(gate))
    os.kill(waiting_processes(gate)[0], signal.SIGKILL)
    wait_until(lambda: not before <= set(client.nthreads()))
    gate.touch()
    assert answer.result() == expected
    assert {task.partition for task in db.last_run.tasks if task.step == 3} == {0, 1}


def test_lost_broadcast_is_made_again(client, sales, gate, background):
    """Step 2 is a broadcast that nobody needs until step 5."""
    sql = """SELECT COUNT(*) FROM sale
             LEFT JOIN (SELECT qty AS q, MAX(id) AS a FROM sale GROUP BY 1) ON qty = q
             LEFT JOIN (SELECT shop_id AS s, MIN(id) AS b FROM sale GROUP BY 1) ON shop_id = s
             WHERE COALESCE(a, 0) - COALESCE(b, 0) < id + 100"""
    expected = starbit.connect(sales).execute(sql).fetchall()
    processes = client.run(os.getpid)
    hold_tasks(client, None, 3, gate)
    db = starbit.dask.connect(client, sales, force=True)
    answer = background(db, sql)
    wait_until(lambda: waiting_processes(gate))
    [[holder]] = [who for key, who in client.who_has().items() if "step_2" in key[0]]
    os.kill(processes[holder], signal.SIGKILL)
    wait_until(lambda: holder not in client.nthreads())
    gate.touch()
    assert answer.result() == expected
    assert [task for task in db.last_run.tasks if task.step == 2 and task.worker != holder]


def test_query_starts_again_when_all_workers_die(client, sales, gate, background, monkeypatch):
    monkeypatch.setattr(_attempt, "ROUNDS_WITHOUT_WORKERS", 120)
    expected = starbit.connect(sales).execute(WITH_BROADCAST).fetchall()
    hold_tasks(client, None, 3, gate)
    db = starbit.dask.connect(client, sales, force=True)
    answer = background(db, WITH_BROADCAST)
    wait_until(lambda: len(waiting_processes(gate)) == 2)
    for process in waiting_processes(gate):
        os.kill(process, signal.SIGKILL)
    assert answer.result() == expected
    assert db.last_run.tasks


def test_fast_worker_takes_more(client, sales, gate, background):
    slow, fast = sorted(client.nthreads())
    hold_tasks(client, [slow], 1, gate)
    db = starbit.dask.connect(client, sales, force=True)
    answer = background(db, COUNT)
    wait_until(lambda: sum(map(len, client.has_what([fast]).values())) == 7)
    gate.touch()
    assert answer.result()[0][0] == 524288
    assert sorted(task.worker == fast for task in db.last_run.tasks) == [False] + [True] * 7


def test_query_keeps_its_commit_through_overwrite_and_merge(client, sales, gate, background):
    writer = starbit.connect(sales)
    expected = writer.execute(WITH_BROADCAST).fetchall()
    hold_tasks(client, None, 3, gate)
    answer = background(starbit.dask.connect(client, sales, force=True), WITH_BROADCAST)
    wait_until(lambda: waiting_processes(gate))
    writer.overwrite("sale", {"id": [1], "shop_id": [1], "qty": [1]})
    writer.execute("OPTIMIZE TABLE sale")
    gate.touch()
    assert answer.result() == expected


def test_each_answer_is_of_one_commit_during_a_load(client, sales):
    """Every commit keeps the total, and changes the first morsel and the last."""
    stop = threading.Event()

    def write():
        with starbit.connect(sales) as writer:
            while not stop.is_set():
                with writer.transaction():
                    writer.execute(
                        "DELETE FROM sale WHERE id = (SELECT MIN(id) FROM sale WHERE qty = 1)"
                    )
                    writer.execute("INSERT INTO sale SELECT MAX(id) + 1, 1, 1 FROM sale")

    db = starbit.dask.connect(client, sales, force=True)
    expected, newest = db.execute(COUNT).fetchone(), set()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            while len(newest) < 10 and not writing.done():
                *totals, last = db.execute(
                    "SELECT COUNT(*), SUM(qty), MAX(id) FROM sale"
                ).fetchone()
                assert tuple(totals) == expected
                assert db.last_run.tasks
                newest.add(last)
        finally:
            stop.set()
        writing.result()


@pytest.fixture
def replicated(client, sales, tmp_path):
    """A connection whose workers have replicas of their own, and the paths of those."""
    paths = {worker: tmp_path / f"replica-{i}" for i, worker in enumerate(client.nthreads())}
    db = starbit.dask.connect(client, "unused", local_path=sales, worker_paths=paths, force=True)
    for path in paths.values():
        db.sync_to(path)
    return db, paths


def test_lagging_replica_is_left_out_and_reported(replicated):
    db, paths = replicated
    current, lagging = paths
    db.execute(SHRINK)
    with pytest.warns(starbit.Warning) as caught:
        assert db.execute(COUNT).fetchall() == [(74899, 0)]
    assert "ran locally" in str(caught[-1].message)

    db.sync_to(paths[current])
    with pytest.warns(starbit.Warning, match=f"{lagging} was left out: .* does not hold version"):
        assert db.execute(COUNT).fetchall() == [(74899, 0)]
    assert {task.worker for task in db.last_run.tasks} == {current}

    db.sync_to(paths[lagging])
    db.execute(COUNT)
    assert {task.worker for task in db.last_run.tasks} == set(paths)


def test_replicas_keep_the_commit_through_a_sync(client, replicated, sales, gate, background):
    db, paths = replicated
    writer = starbit.connect(sales)
    expected = writer.execute(WITH_BROADCAST).fetchall()
    hold_tasks(client, None, 1, gate)
    answer = background(db, WITH_BROADCAST)
    wait_until(lambda: waiting_processes(gate))
    writer.execute("TRUNCATE TABLE sale")
    for path in paths.values():
        writer.sync_to(path)
    gate.touch()
    assert answer.result() == expected
    assert db.last_run.tasks


@pytest.mark.filterwarnings("ignore::starbit.Warning")
def test_death_of_the_only_current_replica(client, replicated, gate, background, monkeypatch):
    monkeypatch.setattr(_attempt, "WATCH_SECONDS", 0.05)
    db, paths = replicated
    db.execute(SHRINK)
    db.sync_to(next(iter(paths.values())))
    hold_tasks(client, None, 1, gate)
    answer = background(db, COUNT)
    wait_until(lambda: waiting_processes(gate))
    os.kill(waiting_processes(gate)[0], signal.SIGKILL)
    assert answer.result() == [(74899, 0)]
    assert not db.last_run.tasks


@pytest.mark.parametrize("means", ["interrupt", "timeout", "ctrl-c"])
def test_stopping_a_query_frees_the_workers(client, sales, ctrl_c, means):
    db = starbit.dask.connect(client, sales, force=True)

    earlier = open_queries(client)

    def stop():
        try:
            wait_until(lambda: len(busy_workers(client)) == 2)
        finally:  # Or the query would never end.
            db.interrupt() if means == "interrupt" else ctrl_c()

    if means != "timeout":
        threading.Thread(target=stop).start()
    with pytest.raises(KeyboardInterrupt if means == "ctrl-c" else starbit.QueryCancelledError):
        db.execute(ENDLESS + (" SETTINGS timeout = '300ms'" if means == "timeout" else ""))
    wait_until(lambda: not busy_workers(client) and open_queries(client) <= earlier)
    assert db.execute(COUNT).fetchone()[0] == 524288


def test_silent_worker_is_left_out(client, sales, monkeypatch):
    monkeypatch.setattr(_attempt, "ANSWER_SECONDS", 2)
    (silent, process), _ = client.run(os.getpid).items()
    db = starbit.dask.connect(client, sales, force=True)
    os.kill(process, signal.SIGSTOP)
    try:
        with pytest.warns(starbit.Warning, match=f"{silent} was left out: it did not answer"):
            assert db.execute(COUNT).fetchone()[0] == 524288
    finally:
        os.kill(process, signal.SIGCONT)


def test_damaged_replica_is_named_and_the_query_runs_locally(replicated):
    db, paths = replicated
    for path in paths.values():
        for part in path.glob("*.part"):
            part.unlink()
    with pytest.warns(starbit.Warning, match=r"ran locally: worker tcp:.*\.part is missing"):
        assert db.execute(COUNT).fetchone()[0] == 524288


def test_worker_holds_the_joins_of_one_step_at_a_time(client, sales, gate, background):
    hold_tasks(client, None, 4, gate)
    answer = background(
        starbit.dask.connect(client, sales, force=True), " UNION ALL ".join([COUNT] * 4)
    )
    wait_until(lambda: waiting_processes(gate))

    def most_fragments(dask_worker):
        queries = _replica.replica_of(dask_worker)._queries.values()
        return max(len(query.fragments) for query in queries)

    assert set(client.run(most_fragments).values()) == {1}
    gate.touch()
    assert len(answer.result()) == 4


def test_worker_lets_go_of_a_silent_coordinator(client, sales):
    def begin_with_short_lease(job, dask_worker):
        usual, _replica.LEASE_SECONDS = _replica.LEASE_SECONDS, 0.05
        try:
            return _replica.begin_job(job, dask_worker)
        finally:
            _replica.LEASE_SECONDS = usual

    options = starbit._native.SplitOptions(True, 0, 0, False, 2**63)
    query = starbit.connect(sales)._open().split_script(COUNT, options)
    job = _replica.Job("abandoned", query.commit(), str(sales), {})
    assert set(client.run(begin_with_short_lease, job).values()) == {None}
    wait_until(lambda: "abandoned" not in open_queries(client))


def test_cluster_without_workers_and_closed_client(sales):
    with start_cluster(0) as client:
        db = starbit.dask.connect(client, sales, force=True)
        with pytest.warns(starbit.Warning, match="ran locally"):
            assert db.execute(COUNT).fetchone()[0] == 524288
    with pytest.raises(starbit.OperationalError, match="client is closed"):
        db.execute(COUNT)
