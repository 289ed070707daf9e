"""Starbit and its peers behind one interface, each able to load the Star Schema Benchmark."""

import csv
import re
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SSB = ROOT / "bench" / "ssb"
RETAIL_SQL = ROOT / "bench" / "retail"
PITFALLS_SQL = ROOT / "bench" / "pitfalls"

Rows = list[list[str]]

CLICKHOUSE_TYPES = {"INTEGER": "Int32", "BIGINT": "Int64", "VARCHAR": "String"}


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, str]  # From name to SQL type.
    sort_key: str

    @property
    def file(self) -> str:
        return "date.tbl" if self.name == "dates" else f"{self.name}.tbl"


@dataclass(frozen=True)
class Timing:
    median_ms: float
    answer: Rows


@dataclass(frozen=True)
class Setup:
    programs: Path  # The folder with starbit and starbit-bench.
    data: Path  # The folder with the .tbl files.
    scale: float
    threads: int
    runs: int


def read_tables() -> list[Table]:
    tables = []
    for name, body in re.findall(r"CREATE TABLE (\w+) ([^;]+);", (SSB / "schema.sql").read_text()):
        columns = dict(re.findall(r"(\w+) (INTEGER|BIGINT|VARCHAR)", body))
        [sort_key] = re.findall(r"(?:PRIMARY KEY|ORDER BY) \(([^)]+)\)", body)
        tables.append(Table(name, columns, sort_key))
    return tables


def read_queries(folder: Path = SSB) -> dict[str, str]:
    return dict(re.findall(r"-- (\S+)\n([^;]+);", (folder / "queries.sql").read_text()))


def sql_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Engine(ABC):
    """One database system, with its files in `directory`."""

    def __init__(self, setup: Setup, directory: Path) -> None:
        self.setup = setup
        self.directory = directory

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def execute(self, sql: str) -> object:
        """Runs a statement and fetches all its rows."""

    @abstractmethod
    def answer(self, sql: str) -> Rows: ...

    @abstractmethod
    def load(self) -> None:
        """Loads the .tbl files in sort key order, and returns when they are stored."""

    @abstractmethod
    def close(self) -> None: ...


class Starbit(Engine):
    def version(self) -> str:
        return self._run("starbit", "--version").split()[-1]

    def load(self) -> None:
        for script in ("schema.sql", "indexes.sql"):
            self._run("starbit", "sql", self.directory, "-f", SSB / script)
        for table in read_tables():
            self.load_file(table.name, self.setup.data / table.file)

    def load_file(self, table: str, file: Path, *options: str) -> None:
        threads = f"--threads={self.setup.threads}"
        self._run("starbit", "load", self.directory, table, file, threads, *options)

    def execute(self, sql: str) -> str:
        script = f"SET threads = {self.setup.threads}; {sql}"
        options = ("--format=csv", "--no-header", "--null=NULL")
        return self._run("starbit", "sql", self.directory, *options, "-c", script)

    def answer(self, sql: str) -> Rows:
        return list(csv.reader(self.execute(sql).splitlines(keepends=True)))

    def close(self) -> None:
        """Each step is a process of its own."""

    def _run(self, program: str, *arguments: str | Path) -> str:
        command = [self.setup.programs / program, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Peer(Engine):
    """An engine that runs inside this process."""


class DuckDb(Peer):
    FILE = "ssb.duckdb"

    def __init__(self, setup: Setup, directory: Path) -> None:
        import duckdb

        super().__init__(setup, directory)
        self._connection = duckdb.connect(directory / self.FILE)
        self.execute(f"SET threads = {setup.threads}")
        self.execute("SET enable_progress_bar = false")

    def version(self) -> str:
        return self.answer("SELECT version()")[0][0].removeprefix("v")

    def load(self) -> None:
        for table in read_tables():
            columns = {**table.columns, "after_last_bar": "VARCHAR"}
            file = sql_string(str(self.setup.data / table.file))
            self.execute(
                f"CREATE TABLE {table.name} AS SELECT {', '.join(table.columns)} FROM read_csv("
                f"{file}, delim = '|', header = false, auto_detect = false, columns = {columns}) "
                f"ORDER BY {table.sort_key}"
            )
        self.execute("CHECKPOINT")

    def execute(self, sql: str) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = self._connection.execute(sql).fetchall()
        return rows

    def answer(self, sql: str) -> Rows:
        return [["NULL" if v is None else str(v) for v in row] for row in self.execute(sql)]

    def close(self) -> None:
        self._connection.close()


class ClickHouse(Peer):
    def __init__(self, setup: Setup, directory: Path) -> None:
        from chdb.session import Session

        super().__init__(setup, directory)
        self._session = Session(str(directory))
        for setting in (
            f"max_threads = {setup.threads}",
            f"max_insert_threads = {setup.threads}",
            f"max_parsing_threads = {setup.threads}",
            "use_query_condition_cache = 0",  # No engine may keep the results of filters.
            "format_csv_delimiter = '|'",
            "input_format_csv_allow_variable_number_of_columns = 1",
            "input_format_csv_trim_whitespaces = 0",
            "format_tsv_null_representation = 'NULL'",
        ):
            self.execute(f"SET {setting}")
        self.execute("CREATE DATABASE IF NOT EXISTS ssb")
        self.execute("USE ssb")

    def version(self) -> str:
        return self.answer("SELECT version()")[0][0]

    def load(self) -> None:
        for table in read_tables():
            file = sql_string(str(self.setup.data / table.file).replace("\\", "\\\\"))
            self.create_from(table, f"SELECT * FROM file({file}, CSV, '{self._columns(table)}')")

    def create_from(self, table: Table, select: str) -> None:
        self.execute(
            f"CREATE TABLE {table.name} ({self._columns(table)}) ENGINE = MergeTree "
            f"ORDER BY ({table.sort_key}) SETTINGS old_parts_lifetime = 0"
        )
        self.execute(f"INSERT INTO {table.name} {select}")
        self.execute(f"OPTIMIZE TABLE {table.name} FINAL")

    @staticmethod
    def _columns(table: Table) -> str:
        return ", ".join(f"{name} {CLICKHOUSE_TYPES[kind]}" for name, kind in table.columns.items())

    def execute(self, sql: str) -> str:
        result = self._session.query(sql, "TabSeparated")
        return "" if result is None else str(result.bytes().decode())

    def answer(self, sql: str) -> Rows:
        # By default its sum of no rows is 0.
        text = self.execute(f"{sql} SETTINGS aggregate_functions_null_for_empty = 1")
        return [line.split("\t") for line in text.splitlines()]

    def close(self) -> None:
        self._session.close()


PEERS: dict[str, type[Peer]] = {"duckdb": DuckDb, "chdb": ClickHouse}
ENGINES: dict[str, type[Engine]] = {"starbit": Starbit, **PEERS}
