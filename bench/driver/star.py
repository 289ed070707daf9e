"""The Star Schema Benchmark: its tables, its queries with other constants, and its variants."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from driver.engines import (
    ROOT,
    ClickHouse,
    DuckDb,
    Engine,
    Starbit,
    copy_database,
    output_of,
    sql_string,
)
from driver.lab import DataSet, Lab, Query, announce, read_queries

SQL = ROOT / "bench" / "ssb"
SCHEMA, INDEXES = ((SQL / name).read_text() for name in ("schema.sql", "indexes.sql"))
QUERIES = read_queries(SQL / "queries.sql")

FACTS = "lineorder"
MEASURES = ("lo_quantity", "lo_extendedprice", "lo_discount", "lo_revenue", "lo_supplycost")
FOREIGN_KEYS = {
    "lo_custkey": "customer",
    "lo_partkey": "part",
    "lo_suppkey": "supplier",
    "lo_orderdate": "dates",
}
CLICKHOUSE_TYPES = {"INTEGER": "Int32", "BIGINT": "Int64", "VARCHAR": "String"}
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, str]  # From name to SQL type.
    sort_key: str
    # In a variant: the columns that are not plain copies of the standard table's.
    expressions: dict[str, str] = field(default_factory=dict)

    def declared(self, types: dict[str, str] | None = None) -> str:
        return ", ".join(
            f"{c} {types[kind] if types else kind}" for c, kind in self.columns.items()
        )

    def select_from(self, source: str) -> str:
        # Aliases would hide the source's columns in ClickHouse.
        return f"SELECT {', '.join(self.expressions.get(c, c) for c in self.columns)} FROM {source}"

    def read_in_duckdb(self, file: Path) -> str:
        fields = {**self.columns, "after_last_bar": "VARCHAR"}
        options = f"delim = '|', header = false, auto_detect = false, columns = {fields}"
        return self.select_from(f"read_csv({sql_string(file)}, {options})")

    def load_in_duckdb(self, file: Path) -> str:
        return f"CREATE TABLE {self.name} AS {self.read_in_duckdb(file)} ORDER BY {self.sort_key}"

    def create_in_clickhouse(self, engine: Engine, source: str) -> None:
        engine.prepare(
            f"CREATE OR REPLACE TABLE {self.name} ({self.declared(CLICKHOUSE_TYPES)}) "
            f"ENGINE = MergeTree ORDER BY ({self.sort_key}) SETTINGS old_parts_lifetime = 0"
        )
        engine.prepare(f"INSERT INTO {self.name} {self.select_from(source)}")
        engine.prepare(f"OPTIMIZE TABLE {self.name} FINAL")


TABLES = {
    name: Table(
        name,
        dict(re.findall(r"(\w+) (INTEGER|BIGINT|VARCHAR)", body)),
        re.findall(r"(?:PRIMARY KEY|ORDER BY) \(([^)]+)\)", body)[0],
    )
    for name, body in re.findall(r"CREATE TABLE (\w+) ([^;]+);", SCHEMA)
}


def tbl_file(lab: Lab, table: str) -> Path:
    """Generates the text of all tables on first use."""
    folder = lab.scale_dir / "tbl"
    if not folder.exists():
        announce(f"Generating the data for scale {lab.scale:g}")
        unfinished = folder.with_suffix(".unfinished")
        options = [f"--scale={lab.scale}", f"--tbl-dir={unfinished}"]
        output_of([lab.programs / "starbit-bench", "ssb", *options])
        unfinished.rename(folder)
    return folder / ("date.tbl" if table == "dates" else f"{table}.tbl")


def load(lab: Lab, engine: Engine) -> None:
    lab.forget(engine.name)  # What was derived from the old tables.
    if isinstance(engine, Starbit):
        engine.prepare(SCHEMA + INDEXES)
    for table in TABLES.values():
        file = tbl_file(lab, table.name)
        if isinstance(engine, Starbit):
            engine.load_file(table.name, file)
        elif isinstance(engine, DuckDb):
            engine.prepare(table.load_in_duckdb(file))
        else:
            source = ClickHouse.file_function(file, "CSV", table.declared(CLICKHOUSE_TYPES))
            table.create_in_clickhouse(engine, source)


STANDARD = DataSet("ssb", load)


def altered(name: str, sql: str | Callable[[Lab], str], base: DataSet = STANDARD) -> DataSet:
    """A copy of `base` on which `sql` has run, for Starbit or DuckDB."""

    def fill(lab: Lab, engine: Engine) -> None:
        copy_database(lab.engine(engine.name, base).path, engine.path)
        engine.prepare(sql if isinstance(sql, str) else sql(lab))

    return DataSet(name, fill, base)


DROP_INDEXES = "".join(f"DROP INDEX {name};" for name in re.findall(r"INDEX (\w+)", INDEXES))
NO_INDEX = altered("no-index", DROP_INDEXES)

CLUSTER_KEYS = ("d_yearmonthnum", "s_region", "c_region", "p_mfgr", "s_nation", "c_nation")
CLUSTER_BY = (
    f"ALTER TABLE {FACTS} CLUSTER BY ({', '.join(f'{FACTS}_by_{k}' for k in CLUSTER_KEYS)})"
)
CLUSTERED = altered("clustered", f"{CLUSTER_BY}; OPTIMIZE TABLE {FACTS}")


def derived(name: str, change: Callable[[Lab, Table], Table]) -> DataSet:
    """Each engine makes the changed tables from its standard ones, with the same SQL.

    That needs no text files, and the facts keep only the columns that the queries read.
    """
    kept = ("lo_orderkey", *FOREIGN_KEYS, *MEASURES)
    narrow = {column: kind for column, kind in TABLES[FACTS].columns.items() if column in kept}
    originals = TABLES | {FACTS: replace(TABLES[FACTS], columns=narrow)}

    def fill(lab: Lab, engine: Engine) -> None:
        tables = [change(lab, table) for table in originals.values()]
        source = lab.engine(engine.name, STANDARD)
        if isinstance(source, Starbit):
            copy_database(source.path, engine.path)
            create = "".join(
                f"ALTER TABLE {t.name} RENAME TO old_{t.name}; "
                f"CREATE TABLE {t.name} ({t.declared()}) "
                f"{'ORDER BY' if t.name == FACTS else 'PRIMARY KEY'} ({t.sort_key});"
                for t in tables
            )
            insert = "".join(
                f"INSERT INTO {t.name} {t.select_from(f'old_{t.name}')}; DROP TABLE old_{t.name};"
                for t in tables
            )
            engine.prepare(DROP_INDEXES + create + INDEXES + insert)
        elif isinstance(source, DuckDb):
            engine.write(f"ATTACH {sql_string(source.file)} AS old (READ_ONLY)")
            for t in tables:
                rows = f"({t.select_from(f'old.{t.name}')}) AS derived ({', '.join(t.columns)})"
                engine.write(f"CREATE TABLE {t.name} ({t.declared()})")
                engine.prepare(f"INSERT INTO {t.name} FROM {rows} ORDER BY {t.sort_key}")
        else:
            for table in tables:
                table.create_in_clickhouse(engine, f"ssb.{table.name}")

    return DataSet(name, fill, STANDARD)


def row_count(lab: Lab, table: str) -> int:
    return int(lab.starbit(STANDARD).look_up(f"SELECT COUNT(*) FROM {table}")[0][0])


def shuffled(number: str, count: int) -> str:
    """Multiplying by a prime, modulo the number of keys, shuffles them."""
    return f"CAST({number} AS BIGINT) * 100000007 % {count}"


def nations(lab: Lab) -> dict[str, str]:
    """Each with its region."""
    rows = lab.starbit(STANDARD).look_up("SELECT DISTINCT c_nation, c_region FROM customer")
    return {row[0]: row[1] for row in rows}


def with_new_constants(sql: str, regions: dict[str, str], rng: random.Random) -> str:
    """Moves each filter of an SSB query to other values, and keeps its width.

    `regions` maps each nation to its region.
    """
    nation = rng.choice(sorted(regions))
    cities = ", ".join(f"'{nation:9.9}{digit}'" for digit in rng.sample(range(10), 2))
    year, month = rng.randint(1992, 1997), rng.randint(1, 12)  # Orders end in the middle of 1998.
    first_year, discount, quantity = rng.randint(1992, 1993), rng.randint(0, 8), rng.randint(1, 41)
    maker, other_maker = rng.sample(range(1, 6), 2)
    category = f"MFGR#{maker}{rng.randint(1, 5)}"
    brand = 10 * rng.randint(1, 3) + rng.randint(0, 2)  # As text, the next seven follow it.
    replacements = {
        r"d_year = \d+": f"d_year = {year}",
        r"OR d_year = \d+": f"OR d_year = {year + 1}",
        r"d_year BETWEEN \d+ AND \d+": f"d_year BETWEEN {first_year} AND {first_year + 5}",
        r"d_yearmonthnum = \d+": f"d_yearmonthnum = {100 * year + month}",
        r"d_yearmonth = '\w+'": f"d_yearmonth = '{MONTHS[month - 1]}{year}'",
        r"d_weeknuminyear = \d+": f"d_weeknuminyear = {rng.randint(2, 52)}",
        r"lo_discount BETWEEN \d+ AND \d+": f"lo_discount BETWEEN {discount} AND {discount + 2}",
        r"lo_quantity BETWEEN \d+ AND \d+": f"lo_quantity BETWEEN {quantity} AND {quantity + 9}",
        r"lo_quantity < \d+": f"lo_quantity < {rng.randint(24, 26)}",
        r"p_mfgr = '.*?'": f"p_mfgr = 'MFGR#{maker}'",
        r"OR p_mfgr = '.*?'": f"OR p_mfgr = 'MFGR#{other_maker}'",
        r"p_category = '.*?'": f"p_category = '{category}'",
        r"p_brand1 = '.*?'": f"p_brand1 = '{category}{rng.randint(1, 40)}'",
        r"p_brand1 BETWEEN '.*?' AND '.*?'": (
            f"p_brand1 BETWEEN '{category}{brand}' AND '{category}{brand + 7}'"
        ),
        r"_region = '.*?'": f"_region = '{regions[nation]}'",
        r"_nation = '.*?'": f"_nation = '{nation}'",
        r"_city IN \(.*?\)": f"_city IN ({cities})",
    }
    for pattern, replacement in replacements.items():
        sql = re.sub(pattern, replacement, sql)
    return sql


def queries(lab: Lab) -> list[Query]:
    """The 13, each run with constants of its own."""
    regions, rng = nations(lab), random.Random(lab.seed)
    return [
        Query(name, tuple(with_new_constants(sql, regions, rng) for _ in range(lab.runs)))
        for name, sql in QUERIES.items()
    ]


def unfiltered_query(lab: Lab, attributes: str, aggregate: str) -> Query:
    joins = {
        table[0]: f"JOIN {table} ON {key} = {TABLES[table].sort_key}"
        for key, table in FOREIGN_KEYS.items()
    }
    tables = " ".join([FACTS, *(joins[attribute[0]] for attribute in attributes.split(", "))])
    return lab.repeated(
        attributes, f"SELECT {attributes}, {aggregate} FROM {tables} GROUP BY {attributes}"
    )
