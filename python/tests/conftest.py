import os

import pytest

import starbit

os.environ.setdefault("STARBIT_CHECK_PLANS", "1")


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
