"""Decides whether two engines gave the same answer."""

import re
from decimal import Decimal

from engines import Rows

NUMBER = re.compile(r"-?\d+(\.\d+)?")
# The last digits of a sum of doubles depend on the order of its terms.
DOUBLE = re.compile(r"-?\d+\.\d{5,}")
DOUBLE_TOLERANCE = Decimal("1e-9")


def same_cell(first: str, second: str, slack: float) -> bool:
    """Engines differ in the zeros that they print after a decimal point."""
    if "." in first + second and NUMBER.fullmatch(first) and NUMBER.fullmatch(second):
        error = abs(Decimal(first) - Decimal(second))
        is_double = any(DOUBLE.fullmatch(text) for text in (first, second))
        return error <= slack or (is_double and error <= DOUBLE_TOLERANCE * abs(Decimal(first)))
    return first == second


def same_rows(first: Rows, second: Rows, slack: float) -> bool:
    return len(first) == len(second) and all(
        len(row) == len(other) and all(map(same_cell, row, other, [slack] * len(row)))
        for row, other in zip(first, second, strict=True)
    )


def same_answer(first: Rows, second: Rows, ordered_by: tuple[int, ...], slack: float = 0) -> bool:
    """Whether the rows are the same, and the columns `ordered_by` come in the same order.

    Fractions may differ by `slack`.
    """

    def sort_keys(rows: Rows) -> Rows:
        return [[row[position] for position in ordered_by] for row in rows]

    return same_rows(sorted(first), sorted(second), slack) and same_rows(
        sort_keys(first), sort_keys(second), slack
    )
