import os
import signal

import pytest

import starbit

os.environ.setdefault("STARBIT_CHECK_PLANS", "1")


def pytest_addoption(parser):
    parser.addoption(
        "--forks", type=int, default=150, help="how often test_fork.py forks at random"
    )
    parser.addoption("--seed", type=int, default=1, help="of the random tests")


@pytest.fixture
def ctrl_c():
    """Presses it. A shell makes a job in the background ignore SIGINT, so this restores it."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)

    def press(*_, **__):
        os.kill(os.getpid(), signal.SIGINT)

    yield press
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def db():
    with starbit.connect() as connection:
        yield connection


@pytest.fixture
def star(db):
    db.execute("""
        CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR NOT NULL);
        CREATE TABLE sale (shop_id INTEGER, qty INTEGER DEFAULT 1);
        CREATE JOIN INDEX sale_by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
        INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Lima');
        INSERT INTO sale VALUES (1, 5), (2, 3), (1, 7)
    """)
    return db
