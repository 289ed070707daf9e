"""What the child of a fork can do with the objects that it inherits."""

import contextlib
import itertools
import os
import random
import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import starbit

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

HANG_SECONDS = 200


def fork(work):
    """Returns the process id of a child that does `work` and ends."""
    if child := os.fork():
        return child
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(HANG_SECONDS)
        work()
        os._exit(0)
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)


def join(child):
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code != -signal.SIGALRM, "the child hung"
    assert code == 0


def refused():
    return pytest.raises(starbit.OperationalError, match="fork")


def test_child_leaves_a_running_query_to_its_parent(db):
    db.append("t", {"n": np.arange(3_000_000)}, create=True)
    cursor = db.execute("SELECT n FROM t")
    assert cursor.fetchone() == (0,)

    def child():
        with refused():
            cursor.fetchall()
        with refused():
            cursor.to_arrow()
        assert db.execute("SELECT COUNT(*) FROM t").fetchall() == [(3_000_000,)]
        db.close()

    join(fork(child))
    assert cursor.to_arrow().num_rows == 2_999_999
    assert db.check() == []


def test_child_closes_no_descriptor_of_the_parent(star):
    cursor = star.execute("SELECT * FROM numbers(10000000)")
    star.begin()
    star.execute("DELETE FROM sale")

    def child():
        os.closerange(3, 1024)
        own = [os.open(os.devnull, os.O_WRONLY) for _ in range(64)]
        star.rollback()
        assert star.execute("SELECT COUNT(*) FROM sale").fetchall() == [(3,)]
        cursor.close()
        star.close()
        for descriptor in own:
            os.write(descriptor, b"x")

    join(fork(child))
    star.commit()
    assert star.execute("SELECT COUNT(*) FROM sale").fetchall() == [(0,)]


def test_child_takes_the_turn_of_a_thread_that_is_gone(star):
    inside, leave = threading.Event(), threading.Event()

    def batches():
        inside.set()
        leave.wait()
        yield from ()

    rows = pa.RecordBatchReader.from_batches(pa.schema({"qty": pa.int32()}), batches())
    with ThreadPoolExecutor(1) as pool:
        appending = pool.submit(star.append, "sale", rows)
        inside.wait()
        child = fork(lambda: star.execute("INSERT INTO sale VALUES (1, 100)"))
        leave.set()
        join(child)
        assert appending.result() == 0
    assert star.execute("SELECT MAX(qty) FROM sale").fetchall() == [(100,)]


class Ledger:
    """Each entry is two rows that cancel out. Its methods may run in any thread or process."""

    def __init__(self, db):
        db.execute("""
            CREATE TABLE side (id INTEGER PRIMARY KEY, name VARCHAR);
            CREATE TABLE entry (id BIGINT, side_id INTEGER, PRIMARY KEY (id, side_id));
            CREATE JOIN INDEX by_side ON entry (side.name)
                FROM entry JOIN side ON side_id = side.id;
            INSERT INTO side VALUES (1, 'credit'), (-1, 'debit')
        """)
        self.ids = itertools.count()
        self.committed = set()

    @staticmethod
    def write(db, entry):
        db.executemany(
            "INSERT INTO entry SELECT ?, id FROM side WHERE id = ?", [(entry, 1), (entry, -1)]
        )

    @staticmethod
    def read(db):
        sql = """SELECT COALESCE(SUM(side_id), 0) FROM entry JOIN side ON side_id = side.id
                 WHERE upper(name) <> 'É' AND regexp_matches(name, 'it$')"""
        assert db.execute(sql).fetchall() == [(0,)]

    def add(self, db):
        entry = next(self.ids)
        self.write(db, entry)
        self.committed.add(entry)


@contextlib.contextmanager
def busy_threads(*chores):
    stop = threading.Event()

    def repeat(chore):
        while not stop.wait(random.uniform(0, 0.002)):
            chore()

    with ThreadPoolExecutor(len(chores)) as pool:
        running = [pool.submit(repeat, chore) for chore in chores]
        try:
            yield
        finally:
            stop.set()
        for future in running:
            future.result()


def fork_in_some_state(draw, ledger, db, shared):
    """Returns a child that adds an entry, and that entry. `shared` is in use by other threads."""
    state = draw.choice(["idle", "committed", "reading", "writing", "undone", "cursor", "snapshot"])
    parent_entry, child_entry = next(ledger.ids), next(ledger.ids)
    used = draw.choice([db, shared])
    closes = draw.random() < 0.5
    held = None
    if state == "committed":
        ledger.add(db)
    elif state in ("reading", "writing", "undone"):
        db.begin()
        ledger.read(db) if state == "reading" else ledger.write(db, parent_entry)
    elif state == "cursor":
        held = db.execute("SELECT * FROM entry, numbers(10000000)")
    elif state == "snapshot":
        held = db.snapshot()

    def child():
        if db.in_transaction:
            with refused():
                ledger.write(db, parent_entry)
            with refused():
                db.commit()
        elif held is not None:
            with refused():
                held.fetchone() if state == "cursor" else ledger.read(held)
            held.close()
        ledger.write(used, child_entry)
        ledger.read(used)
        if closes:
            db.close()
            shared.close()

    process = fork(child)
    if state == "writing":
        db.commit()
        ledger.committed.add(parent_entry)
    db.rollback()
    return process, child_entry


def test_forks_at_random_moments_lose_nothing(tmp_path, request):
    seed = request.config.getoption("--seed")
    print("Seed:", seed)
    draw = random.Random(seed)
    with starbit.connect(tmp_path / "db", lock_timeout=HANG_SECONDS) as db:
        ledger = Ledger(db)
        ledger.add(db)
        shared, reader = db.duplicate(), db.duplicate()
        children = []
        with busy_threads(lambda: ledger.add(shared), lambda: ledger.read(reader)):
            for forks_left in reversed(range(request.config.getoption("--forks"))):
                children.append(fork_in_some_state(draw, ledger, db, shared))
                while len(children) > min(draw.randrange(4), forks_left):
                    process, entry = children.pop(0)
                    join(process)
                    ledger.committed.add(entry)
        stored = db.execute("SELECT id, COUNT(*) FROM entry GROUP BY id").fetchall()
        assert dict(stored) == dict.fromkeys(ledger.committed, 2)
        assert db.check() == []
        print(len(stored), "entries were committed")
