"""What a workload has measured, and the JSON file that keeps it."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from driver.engines import CHDB, DUCKDB, STARBIT


@dataclass
class Figures:
    """A table in which less is better. A cell is missing where an engine has no right answer."""

    columns: list[str]
    rows: dict[str, dict[str, float]] = field(default_factory=dict)
    unit: str = "ms"  # Empty if each row or column names its own; they then have no mean.
    # From a ratio's title to its numerator and denominator, which are columns.
    ratios: dict[str, list[str]] = field(default_factory=dict)
    details: dict[str, float] = field(default_factory=dict)  # Single figures, with their unit.
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # Starbit's failures and wrong answers.
    conditions: dict[str, str] = field(default_factory=dict)  # Such as the scale and the seed.

    @classmethod
    def against_duckdb(cls, *more_columns: str, unit: str = "") -> "Figures":
        ratios = {f"{DUCKDB} ratio": [DUCKDB, STARBIT]}
        return cls([STARBIT, DUCKDB, *more_columns], unit=unit, ratios=ratios)

    @property
    def peers(self) -> list[str]:
        return [label for label in (DUCKDB, CHDB) if label in self.columns]

    def ratio(self, numerator: str, denominator: str) -> dict[str, float]:
        """For each row that has both."""
        return {
            name: row[numerator] / row[denominator]
            for name, row in self.rows.items()
            if numerator in row and row.get(denominator)
        }

    def lead(self, peers: list[str]) -> dict[str, float]:
        """For each row, how many times faster Starbit is than the fastest of `peers`."""
        return {
            name: min(times) / row[STARBIT]
            for name, row in self.rows.items()
            if STARBIT in row and (times := [row[peer] for peer in peers if peer in row])
        }

    def geometric_means(self) -> dict[str, float]:
        """Of each column that lacks no cell."""
        return {
            column: statistics.geometric_mean(row[column] for row in self.rows.values())
            for column in self.columns
            if all(column in row for row in self.rows.values())
        }


def read_results(file: Path) -> dict[str, Figures]:
    if not file.exists():
        return {}
    return {name: Figures(**fields) for name, fields in json.loads(file.read_text()).items()}


def write_results(file: Path, results: dict[str, Figures]) -> None:
    lines = [f"{json.dumps(name)}: {json.dumps(asdict(results[name]))}" for name in results]
    unfinished = file.with_suffix(".unfinished")
    unfinished.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    unfinished.replace(file)
