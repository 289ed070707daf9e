"""Starbit and its peers behind one interface, with one clock."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).resolve().parents[2]
STARBIT, DUCKDB, CHDB = "Starbit", "DuckDB", "chDB"

Rows = list[list[str]]
Command = Sequence[str | Path]

# A process inherits the peak memory of the one that starts it, so a small one stands between.
MEASURE_PROCESS = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Run:
    """One run of a query, from its text to its last row."""

    ms: float = 0
    answer: Rows = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # Of the columns, where the engine gives them.
    error: str | None = None


def sql_string(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def ms_since(start: float) -> float:
    return 1000 * (time.perf_counter() - start)


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure_process(command: Command) -> tuple[float, float]:
    """Its milliseconds, and its peak of resident memory in MB."""
    seconds, kibibytes = output_of([sys.executable, "-c", MEASURE_PROCESS, *command]).split()
    return 1000 * float(seconds), int(kibibytes) * 1024 / 1e6


def time_query(connection: Any, sql: str) -> Run:  # noqa: ANN401
    """On any DB-API connection. The rows become text after the clock has stopped."""
    start = time.perf_counter()
    cursor = connection.execute(sql)
    rows = cursor.fetchall()
    ms = ms_since(start)
    answer = [["NULL" if value is None else str(value) for value in row] for row in rows]
    return Run(ms, answer, [column[0] for column in cursor.description])


def copy_database(source: Path, target: Path) -> None:
    """Starbit never changes a part or index file, so hard links copy those at no cost."""
    target.mkdir(exist_ok=True)
    for file in source.iterdir():
        copy = os.link if file.suffix in (".part", ".index") else shutil.copyfile
        copy(file, target / file.name)


class Engine(ABC):
    """A database at `path`. Its Python package opens it on first use, and again after close()."""

    name: str
    label: str

    def __init__(self, path: Path, threads: int, programs: Path) -> None:
        self.path = path
        self.threads = threads
        self.programs = programs  # The folder with starbit and starbit-bench.

    @abstractmethod
    def _connect(self) -> Any: ...  # noqa: ANN401

    @cached_property
    def connection(self) -> Any:  # noqa: ANN401
        return self._connect()

    def version(self) -> str:
        return self.run("SELECT version()").answer[0][0].removeprefix("v")

    def run(self, sql: str) -> Run:
        return time_query(self.connection, sql)

    def write(self, sql: str) -> float:
        """Returns the milliseconds from the statements' text to their commit."""
        connection, start = self.connection, time.perf_counter()
        connection.execute(sql)
        return ms_since(start)

    def prepare(self, sql: str) -> None:
        """Runs statements that fill a data set, and returns when all is stored."""
        self.write(sql)

    def stored_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.path.rglob("*") if file.is_file())

    def close(self) -> None:
        if connection := vars(self).pop("connection", None):
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Starbit(Engine):
    """Only `connection`, run() and write() need the Python package. The rest start a program."""

    name, label = "starbit", STARBIT

    def _connect(self) -> Any:  # noqa: ANN401
        import starbit

        connection = starbit.connect(self.path)
        connection.execute(f"SET threads = {self.threads}")
        return connection

    def version(self) -> str:
        return output_of([self.programs / "starbit", "--version"]).split()[-1]

    def sql_command(self, sql: str) -> Command:
        options = ["--format=csv", "--no-header", "--null=NULL"]
        script = f"SET threads = {self.threads}; {sql}"
        return [self.programs / "starbit", "sql", self.path, *options, "-c", script]

    def load_command(self, table: str, file: Path, *options: str) -> Command:
        threads = f"--threads={self.threads}"
        return [self.programs / "starbit", "load", self.path, table, file, threads, *options]

    def look_up(self, sql: str) -> Rows:
        return list(csv.reader(output_of(self.sql_command(sql)).splitlines(keepends=True)))

    def prepare(self, sql: str) -> None:
        self.look_up(sql)

    def load_file(self, table: str, file: Path, *options: str) -> None:
        output_of(self.load_command(table, file, *options))

    def bench(self, statements: list[str], *options: str, **environment: str) -> dict[str, Any]:
        """The report of a new `starbit-bench run` on each statement, with a Run each as "runs"."""
        command: Command = [self.programs / "starbit-bench", "run", self.path, "-", *options]
        process = subprocess.run(
            [
                *command,
                "--warmup=0",
                "--runs=1",
                "--json",
                "--answers",
                f"--threads={self.threads}",
            ],
            input="\n;\n".join(statements),
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,  # If only some queries fail, the report says which.
        )
        if not process.stdout:
            raise OSError(
                f"starbit-bench ended with {process.returncode}: {process.stderr.strip()}"
            )
        report: dict[str, Any] = json.loads(process.stdout)
        report["runs"] = [
            Run(error=query["error"]) if "error" in query else Run(query["p50_ms"], query["answer"])
            for query in report["queries"]
        ]
        return report


class DuckDb(Engine):
    name, label = "duckdb", DUCKDB

    @property
    def file(self) -> Path:
        return self.path if self.path.suffix == ".duckdb" else self.path / "ssb.duckdb"

    @property
    def settings(self) -> str:
        return f"SET threads = {self.threads}; SET enable_progress_bar = false"

    def _connect(self) -> Any:  # noqa: ANN401
        import duckdb

        self.file.parent.mkdir(exist_ok=True)
        return duckdb.connect(self.file).execute(self.settings)

    def prepare(self, sql: str) -> None:
        self.write(sql)
        self.write("CHECKPOINT")


class ClickHouse(Engine):
    name, label = "chdb", CHDB
    database = "ssb"  # It cannot read a second directory, so a derived data set is a database.

    def _connect(self) -> Any:  # noqa: ANN401
        from chdb.session import Session

        session = Session(str(self.path))
        for setting in (
            f"max_threads = {self.threads}",
            f"max_insert_threads = {self.threads}",
            f"max_parsing_threads = {self.threads}",
            "use_query_condition_cache = 0",  # No engine may keep the results of filters.
            "format_csv_delimiter = '|'",
            "input_format_csv_allow_variable_number_of_columns = 1",
            "input_format_csv_trim_whitespaces = 0",
            "format_tsv_null_representation = 'NULL'",
        ):
            session.query(f"SET {setting}")
        session.query(f"CREATE DATABASE IF NOT EXISTS `{self.database}`")
        session.query(f"USE `{self.database}`")
        return session

    @staticmethod
    def file_function(file: Path, kind: str, columns: str) -> str:
        name = sql_string(file).replace("\\", "\\\\")
        return f"file({name}, {kind}, {sql_string(columns)})"

    def _fetch(self, sql: str) -> Run:
        session, start = self.connection, time.perf_counter()
        result = session.query(sql, "TabSeparatedWithNames")
        text = "" if result is None else result.bytes().decode()
        ms = ms_since(start)
        names, *rows = [line.split("\t") for line in text.splitlines()] or [[]]
        return Run(ms, rows, names)

    def run(self, sql: str) -> Run:
        run = self._fetch(sql)
        if len(run.answer) == 1 and "0" in run.answer[0]:  # By default its sum of no rows is 0.
            again = self._fetch(f"{sql} SETTINGS aggregate_functions_null_for_empty = 1")
            return Run(run.ms, again.answer, run.names)
        return run

    def write(self, sql: str) -> float:
        return self._fetch(sql).ms

    def stored_bytes(self) -> int:
        parts = f"system.parts WHERE active AND database = '{self.database}'"
        return int(self.run(f"SELECT SUM(bytes_on_disk) FROM {parts}").answer[0][0])


ENGINES: dict[str, type[Engine]] = {"starbit": Starbit, "duckdb": DuckDb, "chdb": ClickHouse}
PEERS = ["duckdb", "chdb"]
