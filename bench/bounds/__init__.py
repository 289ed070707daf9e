"""Statements of every kind over large tables, to test the memory limit and to time cancellation.

Each SQL file here builds a database, and then has its cases. A case starts at a comment, which
names it. If it has several lines that end with a semicolon, the last is a query that shows what the
others did. `{files}` stands for a directory of input files, and `{output}` for a file to write.
"""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from driver.engines import copy_database

SHAPES = ["narrow", "urls", "documents", "dimensions", "partitions"]
MEMORY_LIMIT = "128MB"


@dataclass(frozen=True)
class Case:
    name: str
    sql: str
    outcome_sql: str | None


class Shape:
    """One database with its cases, in a directory of its own."""

    def __init__(self, name: str, directory: Path) -> None:
        self.name = name
        self._directory = directory / name
        text = Path(__file__).with_name(f"{name}.sql").read_text()
        text = text.replace("{files}", str(self._directory))
        self._setup, *rest = re.split(r"^-- (.*)\n", text, flags=re.MULTILINE)
        self.cases: list[Case] = []
        for case, body in zip(rest[::2], rest[1::2], strict=True):
            first, *outcome = body.removesuffix(";\n").split(";\n")
            self.cases.append(Case(f"{name}: {case}", first, outcome[0] if outcome else None))

    def build(self, program: Path) -> None:
        """Without a memory limit, so that the parts are as large as they get."""
        self._directory.mkdir()
        command = [str(program), "sql", str(self._directory / "db"), "-c", self._setup]
        subprocess.run(command, check=True, capture_output=True)

    def remove(self) -> None:
        shutil.rmtree(self._directory)

    @contextmanager
    def copy(self, name: str) -> Iterator[Path]:
        """A copy of the database to run a case on. `{output}` is its sibling `output`."""
        directory = self._directory / name
        directory.mkdir()
        try:
            copy_database(self._directory / "db", directory / "db")
            yield directory / "db"
        finally:
            shutil.rmtree(directory)


def for_database(sql: str, database: Path) -> str:
    return sql.replace("{output}", str(database.with_name("output")))
