"""Fills each engine's database with a variant of the SSB data, or with another data set."""

import os
import re
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from engines import (
    CLICKHOUSE_TYPES,
    PITFALLS_SQL,
    RETAIL_SQL,
    SSB,
    ClickHouse,
    DuckDb,
    Engine,
    Starbit,
    sql_string,
)
from star.variants import FACTS, DerivedTable, select_bands

FLIGHTS_TABLES = ("airlines", "airports", "planes", "weather", "flights")
BASKETS_PER_SCALE = 500_000  # A basket has four sales on average.

# One row of each dimension takes attributes that other rows have.
DIMENSION_CHANGES = (
    "UPDATE customer SET c_region = 'ASIA', c_city = 'JAPAN    1' WHERE c_custkey ="
    " (SELECT min(c_custkey) FROM customer WHERE c_region <> 'ASIA' AND c_custkey % 3 <> 0)",
    "UPDATE supplier SET s_nation = 'JAPAN', s_city = 'JAPAN    1' WHERE s_suppkey ="
    " (SELECT min(s_suppkey) FROM supplier WHERE s_nation <> 'JAPAN')",
    "UPDATE part SET p_mfgr = 'MFGR#1', p_brand1 = 'MFGR#111' WHERE p_partkey ="
    " (SELECT min(p_partkey) FROM part WHERE p_mfgr <> 'MFGR#1')",
    "UPDATE dates SET d_year = 1993 WHERE d_datekey = 19940101",
)


def clone(source: Path, engine: Starbit) -> None:
    """Starbit never changes a part or index file, so hard links make a copy that costs nothing."""
    for file in source.iterdir():
        copy = os.link if file.suffix in (".part", ".index") else shutil.copyfile
        copy(file, engine.directory / file.name)


def clone_without_indexes(source: Path, engine: Starbit) -> None:
    clone(source, engine)
    indexes = engine.answer("SELECT name FROM system.indexes")
    engine.execute("".join(f"DROP INDEX {name};" for [name] in indexes))


def add_bands(engine: Starbit, parts: int) -> None:
    engine.execute(
        "CREATE TABLE band (b_partkey INTEGER PRIMARY KEY, b_band INTEGER);"
        f"INSERT INTO band {select_bands(parts)};"
        "CREATE INDEX lineorder_by_partkey ON lineorder (lo_partkey);"
        "CREATE JOIN INDEX lineorder_by_band ON lineorder (band.b_band)"
        "  FROM lineorder JOIN band ON lo_partkey = b_partkey"
    )


def column_list(columns: dict[str, str]) -> str:
    return ", ".join(f"{name} {kind}" for name, kind in columns.items())


def derive_in_starbit(engine: Starbit, source: Path, tables: list[DerivedTable]) -> None:
    clone_without_indexes(source, engine)
    create, fill = "", ""
    for derived in tables:
        name, key = derived.table.name, derived.table.sort_key
        create += (
            f"ALTER TABLE {name} RENAME TO source_{name};"
            f"CREATE TABLE {name} ({column_list(derived.table.columns)}) "
            f"{'ORDER BY' if name == FACTS else 'PRIMARY KEY'} ({key});"
        )
        fill += f"INSERT INTO {name} {derived.select_from(f'source_{name}')};"
        fill += f"DROP TABLE source_{name};"
    engine.execute(create + (SSB / "indexes.sql").read_text() + fill)


def derive_in_duckdb(engine: DuckDb, source: Path, tables: list[DerivedTable]) -> None:
    engine.execute(f"ATTACH {sql_string(str(source / DuckDb.FILE))} AS source (READ_ONLY)")
    for derived in tables:
        name, columns = derived.table.name, derived.table.columns
        rows = f"({derived.select_from(f'source.{name}')}) AS derived ({', '.join(columns)})"
        engine.execute(f"CREATE TABLE {name} ({column_list(columns)})")
        engine.execute(f"INSERT INTO {name} SELECT * FROM {rows} ORDER BY {derived.table.sort_key}")
    engine.execute("CHECKPOINT")


def derive_in_clickhouse(engine: ClickHouse, database: str, tables: list[DerivedTable]) -> None:
    """ClickHouse cannot read a second directory, so a variant is a database beside `ssb`."""
    engine.execute(f"DROP DATABASE IF EXISTS `{database}` SYNC")
    engine.execute(f"CREATE DATABASE `{database}`")
    engine.execute(f"USE `{database}`")
    for derived in tables:
        engine.create_from(derived.table, derived.select_from(f"ssb.{derived.table.name}"))


def load_flights_in_clickhouse(engine: ClickHouse, files: Path) -> None:
    types = {**CLICKHOUSE_TYPES, "DOUBLE": "Float64", "TIMESTAMP": "DateTime('UTC')"}
    engine.execute(
        "SET format_csv_delimiter = ',', format_csv_null_representation = 'NA',"
        "  date_time_input_format = 'best_effort'"
    )
    schema = (files / "schema.sql").read_text()
    for name, body in re.findall(r"CREATE TABLE (\w+) \((.*?)\n\);", schema, re.DOTALL):
        columns = ", ".join(
            f"{column} {types[kind] if 'NOT NULL' in rest else f'Nullable({types[kind]})'}"
            for column, kind, rest in re.findall(rf"(\w+) +({'|'.join(types)})(.*)", body)
        )
        key = "".join(re.findall(r"PRIMARY KEY \((.*)\)", body))
        file = sql_string(str(files / f"{name}.csv.gz").replace("\\", "\\\\"))
        engine.execute(f"CREATE TABLE {name} ({columns}) ENGINE = MergeTree ORDER BY tuple({key})")
        engine.execute(
            f"INSERT INTO {name} SELECT * FROM file({file}, CSVWithNames, {sql_string(columns)})"
        )


def load_flights(engine: Engine, files: Path) -> None:
    if isinstance(engine, ClickHouse):
        load_flights_in_clickhouse(engine, files)
        return
    engine.execute((files / "schema.sql").read_text())
    for name in FLIGHTS_TABLES:
        file = files / f"{name}.csv.gz"
        if isinstance(engine, Starbit):
            engine.load_file(name, file, "--null=NA")
        else:
            engine.execute(f"COPY {name} FROM {sql_string(str(file))} (HEADER, NULLSTR 'NA')")
    is_starbit = isinstance(engine, Starbit)
    engine.execute((files / "indexes.sql").read_text() if is_starbit else "CHECKPOINT")


def generate_retail(engine: DuckDb) -> None:
    """DuckDB gets no keys, and its rows lie in the order in which they were generated."""
    schema = (RETAIL_SQL / "schema.sql").read_text()
    engine.execute(re.sub(r" PRIMARY KEY|\nORDER BY \(\w+\)", "", schema))
    baskets = max(100, round(engine.setup.scale * BASKETS_PER_SCALE))
    engine.execute(f"SET VARIABLE baskets = {baskets}; SET VARIABLE seed = 1")
    engine.execute((RETAIL_SQL / "generate.sql").read_text())
    engine.execute("CHECKPOINT")


def copy_retail(source: Path, engine: Starbit) -> None:
    """Loads the rows of the DuckDB database in `source`, in their order."""
    schema = (RETAIL_SQL / "schema.sql").read_text()
    engine.execute(schema)
    with (
        closing(DuckDb(engine.setup, source)) as generator,
        tempfile.TemporaryDirectory(dir=source.parent) as folder,
    ):
        file = Path(folder) / "rows.csv"
        for table in re.findall(r"CREATE TABLE (\w+)", schema):
            generator.execute(f"COPY {table} TO {sql_string(str(file))} (HEADER)")
            engine.load_file(table, file)
    engine.execute((RETAIL_SQL / "indexes.sql").read_text())


def load_pitfalls(engine: Engine) -> None:
    engine.execute((PITFALLS_SQL / "tables.sql").read_text())
    if isinstance(engine, DuckDb):
        engine.execute("CHECKPOINT")
