"""Compares the answers of two engines to one query."""

import math
import re

from engines import Rows

NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
RELATIVE_TOLERANCE = 1e-9  # Sums of doubles depend on the order of their terms.


def same_value(ours: str, theirs: str) -> bool:
    if ours == theirs:
        return True
    if not (NUMBER.fullmatch(ours) and NUMBER.fullmatch(theirs)):
        return False
    if ours.isdigit() and theirs.isdigit():
        return False
    return math.isclose(float(ours), float(theirs), rel_tol=RELATIVE_TOLERANCE)


def first_difference(ours: Rows, theirs: Rows) -> str | None:
    for a, b in zip(ours, theirs, strict=True):
        if len(a) != len(b) or not all(map(same_value, a, b)):
            return f"{a} instead of {b}"
    return None


def in_canonical_order(rows: Rows) -> Rows:
    return sorted(
        rows, key=lambda row: [f"{float(v):.6e}" if NUMBER.fullmatch(v) else v for v in row]
    )


def sort_columns(sql: str, names: list[str]) -> list[int]:
    """The positions of the first keys of the last ORDER BY, for as long as they are results."""
    _, *clauses = re.split(r"order\s+by", sql.lower())
    names = [name.lower() for name in names]
    positions = []
    for item in clauses[-1].split(",") if clauses else []:
        key = item.split()[0].rstrip(";").rpartition(".")[2]
        if not key.isdigit() and names.count(key) != 1:
            break
        positions.append(int(key) - 1 if key.isdigit() else names.index(key))
    return positions


def difference(sql: str, names: list[str], ours: Rows, theirs: Rows) -> str | None:
    """None if the rows are the same, and in the same order apart from ties."""
    if len(ours) != len(theirs):
        return f"{len(ours)} rows instead of {len(theirs)}"
    if first_difference(ours, theirs) is None:
        return None
    keys = sort_columns(sql, names)
    return first_difference(
        in_canonical_order(ours), in_canonical_order(theirs)
    ) or first_difference(
        [[row[i] for i in keys] for row in ours], [[row[i] for i in keys] for row in theirs]
    )
