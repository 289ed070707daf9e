"""The queries of each workload."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

from engines import PITFALLS_SQL, RETAIL_SQL, read_queries

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

JOINS = {
    "c": "JOIN customer ON lo_custkey = c_custkey",
    "d": "JOIN dates ON lo_orderdate = d_datekey",
    "p": "JOIN part ON lo_partkey = p_partkey",
    "s": "JOIN supplier ON lo_suppkey = s_suppkey",
}


@dataclass(frozen=True)
class Query:
    name: str
    texts: tuple[str, ...]  # One for each timed run.
    ordered_by: tuple[int, ...] = ()  # The result columns whose order the query fixes.
    fully_ordered: bool = False  # Whether it fixes that of all.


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


def sort_positions(sql: str) -> tuple[int, ...]:
    """The result columns that the ORDER BY of an SSB query names."""
    names = [item.split()[-1] for item in sql.partition("\nFROM")[0].split(",")]
    keys = re.findall(r"(\w+)(?: DESC)?", sql.partition("ORDER BY")[2])
    return tuple(names.index(key) for key in keys)


def ssb_queries(regions: dict[str, str], seed: int, runs: int) -> list[Query]:
    rng = random.Random(seed)
    return [
        Query(
            name,
            tuple(with_new_constants(sql, regions, rng) for _ in range(runs)),
            sort_positions(sql),
        )
        for name, sql in read_queries().items()
    ]


def unfiltered_query(attributes: str, aggregate: str, runs: int) -> Query:
    joins = " ".join(JOINS[attribute[0]] for attribute in attributes.split(", "))
    sql = f"SELECT {attributes}, {aggregate} FROM lineorder {joins} GROUP BY {attributes}"
    return Query(attributes, (sql,) * runs)


def grouped_queries(runs: int) -> list[Query]:
    groups = ("d_year", "c_region", "c_mktsegment", "p_brand1", "d_year, s_nation")
    return [
        unfiltered_query(attributes, "SUM(lo_revenue)", runs)
        for attributes in (*groups, "c_nation, p_category")
    ]


def count_queries(runs: int) -> list[Query]:
    attributes = ("c_region", "c_city", "s_nation", "s_city", "p_mfgr", "p_brand1", "d_year")
    return [unfiltered_query(attribute, "COUNT(*)", runs) for attribute in attributes]


def retail_queries(runs: int) -> list[Query]:
    """Those with a LIMIT order their rows completely, and the others not at all."""
    return [
        Query(name, (sql,) * runs, fully_ordered=" LIMIT " in sql)
        for name, sql in read_queries(RETAIL_SQL).items()
    ]


def pitfall_queries(runs: int) -> list[Query]:
    tuples = ", ".join(f"({37 * i}, {i})" for i in range(1000))
    return [
        Query(name, (sql.format(tuples=tuples),) * runs, fully_ordered=True)
        for name, sql in read_queries(PITFALLS_SQL).items()
    ]


def flights_queries(files: Path, runs: int) -> list[Query]:
    """Reads the dashboard, a file in sqllogictest format."""
    records = re.findall(
        r"^query \w+( rowsort)?\n(.*?)\n----",
        (files / "dashboard.test").read_text(),
        re.MULTILINE | re.DOTALL,
    )
    return [
        Query(f"Q{number}", (sql,) * runs, fully_ordered=not any_order)
        for number, (any_order, sql) in enumerate(records, start=1)
    ]
