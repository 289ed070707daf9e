"""Decides whether two engines gave the same answer to a query."""

import re
from decimal import Decimal

from driver.engines import Rows, Run

NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
# The last digits of a sum of doubles depend on the order of its terms.
DOUBLE = re.compile(r"\.\d{5}|e")
DOUBLE_TOLERANCE = Decimal("1e-9")


def same_value(ours: str, theirs: str, slack: float) -> bool:
    """Engines differ in the zeros that they print after a decimal point."""
    if ours == theirs:
        return True
    if not (NUMBER.fullmatch(ours) and NUMBER.fullmatch(theirs) and set(".e") & set(ours + theirs)):
        return False
    error = abs(Decimal(ours) - Decimal(theirs))
    is_double = any(DOUBLE.search(text) for text in (ours, theirs))
    return error <= slack or (is_double and error <= DOUBLE_TOLERANCE * abs(Decimal(theirs)))


def first_difference(ours: Rows, theirs: Rows, slack: float) -> str | None:
    for a, b in zip(ours, theirs, strict=True):
        if len(a) != len(b) or not all(map(same_value, a, b, [slack] * len(a))):
            return f"{a} instead of {b}"
    return None


def in_canonical_order(rows: Rows) -> Rows:
    def key(row: list[str]) -> list[str]:
        return [f"{float(v) + 0:.6e}" if NUMBER.fullmatch(v) else v for v in row] + row

    return sorted(rows, key=key)


def sort_columns(sql: str, names: list[str]) -> list[int]:
    """The positions of the first keys of the query's ORDER BY, for as long as they are results."""
    _, *clauses = re.split(r"order\s+by", sql.lower())
    if not clauses or clauses[-1].count(")") > clauses[-1].count("("):  # A window's or subquery's.
        return []
    names = [name.lower() for name in names]
    positions = []
    for item in clauses[-1].split(","):
        key = item.split()[0].rstrip(";").rpartition(".")[2]
        if not key.isdigit() and names.count(key) != 1:
            break
        positions.append(int(key) - 1 if key.isdigit() else names.index(key))
    return positions


def difference(
    sql: str, ours: Run, theirs: Run, *, fully_ordered: bool = False, slack: float = 0
) -> str | None:
    """None if the rows are the same, and in the same order apart from ties.

    A `fully_ordered` query has no ties. Fractions may differ by `slack`.
    """
    a, b = ours.answer, theirs.answer
    if len(a) != len(b):
        return f"{len(a)} rows instead of {len(b)}"
    in_order = first_difference(a, b, slack)
    if in_order is None or fully_ordered:
        return in_order
    keys = sort_columns(sql, theirs.names)
    return first_difference(in_canonical_order(a), in_canonical_order(b), slack) or (
        first_difference(
            [[row[i] for i in keys] for row in a], [[row[i] for i in keys] for row in b], slack
        )
    )
