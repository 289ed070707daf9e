"""Variants of the SSB data.

Each engine makes them from its own copy of the standard data, with the same SQL. That needs no
text files, and the facts keep only the columns that the queries read.
"""

from dataclasses import dataclass, replace

from engines import Table, read_tables

MEASURES = ("lo_quantity", "lo_extendedprice", "lo_discount", "lo_revenue", "lo_supplycost")
FOREIGN_KEYS = {
    "lo_custkey": "customer",
    "lo_partkey": "part",
    "lo_suppkey": "supplier",
    "lo_orderdate": "dates",
}
FACTS = "lineorder"

# Multiplying by a prime, modulo the number of keys, shuffles them.
SHUFFLING_PRIME = 100_000_007

SWEEP_SHARES = (0.00001, 0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 0.6, 1)


@dataclass(frozen=True)
class DerivedTable:
    """A table with the rows of the standard table of the same name."""

    table: Table
    expressions: dict[str, str]  # For the columns that are not plain copies.

    def select_from(self, source: str) -> str:
        # Aliases would hide the source's columns in ClickHouse.
        values = ", ".join(self.expressions.get(name, name) for name in self.table.columns)
        return f"SELECT {values} FROM {source}"


def narrow_tables() -> dict[str, Table]:
    tables = {table.name: table for table in read_tables()}
    kept = ("lo_orderkey", *FOREIGN_KEYS, *MEASURES)
    columns = {name: kind for name, kind in tables[FACTS].columns.items() if name in kept}
    return {**tables, FACTS: replace(tables[FACTS], columns=columns)}


def shuffled(number: str, count: int) -> str:
    return f"CAST({number} AS BIGINT) * {SHUFFLING_PRIME} % {count}"


def skewed_keys(row_counts: dict[str, int]) -> list[DerivedTable]:
    """Raises uniform keys to the fourth power, so that 1% of them get 32% of the facts."""
    expressions = {}
    for key in ("lo_custkey", "lo_partkey", "lo_suppkey"):
        count = row_counts[FOREIGN_KEYS[key]]
        uniform = f"(CAST({key} - 1 AS DOUBLE) / {count})"
        rank = f"FLOOR({count} * {' * '.join([uniform] * 4)})"
        expressions[key] = f"{shuffled(rank, count)} + 1"
    return [
        DerivedTable(table, expressions if name == FACTS else {})
        for name, table in narrow_tables().items()
    ]


def string_keys(_row_counts: dict[str, int]) -> list[DerivedTable]:
    """Writes every key as text, such as 'customer-17'."""
    derived = []
    for name, table in narrow_tables().items():
        keys = FOREIGN_KEYS if name == FACTS else {table.sort_key: name}
        columns = {**table.columns, **dict.fromkeys(keys, "VARCHAR")}
        expressions = {key: f"'{owner}-' || CAST({key} AS VARCHAR)" for key, owner in keys.items()}
        derived.append(DerivedTable(replace(table, columns=columns), expressions))
    return derived


def unsorted_facts(_row_counts: dict[str, int]) -> list[DerivedTable]:
    """Sorts the facts by order key, which says nothing of their date."""
    return [
        DerivedTable(replace(table, sort_key="lo_orderkey") if name == FACTS else table, {})
        for name, table in narrow_tables().items()
    ]


VARIANTS = {"skewed": skewed_keys, "string-keys": string_keys, "unsorted": unsorted_facts}


def band_sizes(parts: int) -> list[int]:
    """How many parts have a band of at most 0, at most 1, and so on."""
    return sorted({max(1, round(share * parts)) for share in SWEEP_SHARES})


def select_bands(parts: int) -> str:
    """The rows of `band`, a dimension with one attribute that can keep any share of the facts."""
    cases = " ".join(
        f"WHEN {shuffled('p_partkey', parts)} < {size} THEN {band}"
        for band, size in enumerate(band_sizes(parts))
    )
    return f"SELECT p_partkey AS b_partkey, CASE {cases} END AS b_band FROM part"
