"""What is particular to Starbit's dialect. It runs under SQLAlchemy 1.4 too."""

import datetime
import gc
import shutil
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy import orm

import starbit

IS_OLD = sa.__version__ < "2"


@pytest.fixture
def engine(tmp_path):
    engine = sa.create_engine(f"starbit:///{tmp_path}/db", future=True)
    yield engine
    engine.dispose()


def scalar(engine, sql):
    with engine.begin() as connection:
        return connection.exec_driver_sql(sql).scalar()


def run(engine, sql):
    with engine.begin() as connection:
        connection.exec_driver_sql(sql)


def test_paths_are_spelled_as_sqlite_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(sa.create_engine("starbit:///a b"), "CREATE TABLE t AS SELECT 7 AS x")
    assert scalar(sa.create_engine(f"starbit:///{tmp_path}/a b"), "FROM t") == 7
    with pytest.raises(sa.exc.ArgumentError, match="no host"):
        sa.create_engine("starbit://host/db")
    with pytest.raises(sa.exc.ArgumentError, match="no option readonly"):
        sa.create_engine("starbit:///db?readonly=true")


def test_connections_of_a_temporary_database_see_each_other():
    engine = sa.create_engine("starbit://", poolclass=sa.pool.NullPool)
    run(engine, "CREATE TABLE t AS SELECT 7 AS x")
    assert scalar(engine, "FROM t") == 7


def test_read_only(engine):
    run(engine, "CREATE TABLE t AS SELECT 7 AS x")
    reader = sa.create_engine(f"starbit:///{engine.url.database}?read_only=true")
    assert scalar(reader, "FROM t") == 7
    with pytest.raises(sa.exc.OperationalError, match="read-only"):
        run(reader, "DELETE FROM t")


def test_engines_share_caches_until_the_database_is_replaced(engine):
    def database_of(engine):
        with engine.connect() as connection:
            return connection.connection.dbapi_connection._database

    other = sa.create_engine(engine.url, poolclass=sa.pool.NullPool)
    first = database_of(engine)
    assert database_of(other) is first
    shutil.rmtree(engine.url.database)
    assert database_of(other) is not first


def test_keep_open_outlasts_the_engine(tmp_path):
    url = f"starbit:///{tmp_path}/db?keep_open=true"
    scalar(sa.create_engine(url, poolclass=sa.pool.NullPool), "SELECT 1")
    gc.collect()
    assert any(key[0] == tmp_path / "db" for key in starbit._connection._shared)


def test_transactions(engine):
    run(engine, "CREATE TABLE t (x INTEGER PRIMARY KEY)")
    with engine.connect() as connection:
        connection.exec_driver_sql("INSERT INTO t VALUES (1)")
        assert scalar(engine, "SELECT count(*) FROM t") == 0
        connection.rollback()
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(
            "INSERT INTO t VALUES (2)"
        )
        assert scalar(engine, "FROM t") == 2
    with pytest.raises(sa.exc.IntegrityError):
        run(engine, "INSERT INTO t VALUES (3); INSERT INTO t VALUES (2)")
    assert scalar(engine, "SELECT count(*) FROM t") == 1


def test_orm_and_reflection(engine):
    base = orm.declarative_base()

    class Shop(base):
        __tablename__ = "shop"
        id = sa.Column(sa.Integer, primary_key=True)
        city = sa.Column('the "city"', sa.String(20), index=True, comment="it's")

    class Sale(base):
        __tablename__ = "sale"
        __table_args__ = (
            {"starbit_order_by": ["day"], "starbit_partition_by": sa.text("year(day)")},
        )
        id = sa.Column(sa.BigInteger, primary_key=True)
        shop_id = sa.Column(sa.ForeignKey("shop.id"))
        day = sa.Column(sa.Date)
        window = sa.Column(sa.Numeric(8, 2))
        shop = orm.relationship(Shop)

    base.metadata.create_all(engine)
    with orm.Session(engine) as session, session.begin():
        oslo, day = Shop(city="Oslo"), datetime.date(2024, 1, 2)
        session.add_all(Sale(shop=oslo, day=day, window=Decimal("1.25")) for _ in range(3))
        query = (
            sa.select(sa.func.sum(Sale.window))
            .join(Shop)
            .where(Shop.city.ilike("os%"))
            .limit(5)
            .offset(0)
        )
        assert session.execute(query).scalar() == Decimal("3.75")
    assert (
        scalar(engine, "SELECT sort_key || partition_by FROM system.tables WHERE name = 'sale'")
        == "dayyear(day)"
    )

    found = sa.MetaData()
    found.reflect(engine)
    city = found.tables["shop"].c['the "city"']
    assert (city.type.length, city.comment) == (20, "it's")
    assert [list(index.columns) for index in found.tables["shop"].indexes] == [[city]]
    assert found.tables["sale"].c.shop_id.references(found.tables["shop"].c.id)


@pytest.mark.skipif(IS_OLD, reason="pandas needs SQLAlchemy 2")
def test_to_sql_writes_one_part(engine):
    import pandas

    frame = pandas.DataFrame(
        {"n": range(50_000), "x": 0.5, "s": "a", "t": pandas.Timestamp("2024-01-01")}
    )
    frame.loc[3, ["x", "s", "t"]] = None
    for mode in ("fail", "replace"):
        assert frame.to_sql("t", engine, index=False, if_exists=mode) == len(frame)
    assert scalar(engine, "SELECT count(*) FROM system.parts") == 1
    pandas.testing.assert_frame_equal(
        pandas.read_sql("FROM t ORDER BY n", engine), frame, check_dtype=False
    )
