"""Loads and times TPC-H and TPC-DS in Starbit and in DuckDB, with the same sort orders."""

import json
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from engines import Rows, sql_string

# A table is sorted by its primary key, which is its first column, unless it is named here.
COMPOSITE_KEYS = {"partsupp": "ps_partkey, ps_suppkey"}
FACT_SORT_KEYS = {
    "lineitem": "l_orderkey, l_linenumber",
    "store_sales": "ss_sold_date_sk, ss_ticket_number",
    "catalog_sales": "cs_sold_date_sk, cs_order_number",
    "web_sales": "ws_sold_date_sk, ws_order_number",
    "store_returns": "sr_returned_date_sk",
    "catalog_returns": "cr_returned_date_sk",
    "web_returns": "wr_returned_date_sk",
    "inventory": "inv_date_sk, inv_item_sk",
}


@dataclass(frozen=True)
class Suite:
    data: Path  # The folder with a CSV file for each table.
    tables: dict[str, dict[str, str]]  # From table to column to SQL type.
    queries: dict[str, str]

    def sort_key(self, table: str) -> str:
        return (FACT_SORT_KEYS | COMPOSITE_KEYS).get(table, next(iter(self.tables[table])))

    def column_list(self, table: str) -> str:
        return ", ".join(f"{name} {kind}" for name, kind in self.tables[table].items())


@dataclass(frozen=True)
class Run:
    median_ms: float = 0
    answer: Rows = field(default_factory=list)
    column_names: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class Starbit:
    database: Path
    threads: int
    programs: Path

    def load(self, suite: Suite) -> None:
        shutil.rmtree(self.database, ignore_errors=True)
        program = self.programs / "starbit"
        for table in suite.tables:
            columns, key = suite.column_list(table), suite.sort_key(table)
            rest = f") ORDER BY ({key})" if table in FACT_SORT_KEYS else f", PRIMARY KEY ({key}))"
            file = suite.data / f"{table}.csv"
            commands: list[list[str | Path]] = [
                ["sql", self.database, "-c", f"CREATE TABLE {table} ({columns}{rest}"],
                ["load", self.database, table, file, f"--threads={self.threads}"],
                ["sql", self.database, "-c", f"OPTIMIZE TABLE {table}"],
            ]
            for command in commands:
                subprocess.run([program, *command], check=True)

    def run(self, sql: str, runs: int) -> Run:
        """Each query has a process of its own, so that a crash costs only that one."""
        file = self.database.with_suffix(".sql")
        file.write_text(f"-- query\n{sql}")
        options = ["--json", "--answers", "--warmup=1", f"--runs={runs}", "--set=timeout=60s"]
        program = self.programs / "starbit-bench"
        done = subprocess.run(
            [program, "run", self.database, file, f"--threads={self.threads}", *options],
            capture_output=True,
            text=True,
            check=False,
        )
        if not done.stdout:
            return Run(error=f"exit status {done.returncode}: {done.stderr.strip()}")
        [query] = json.loads(done.stdout)["queries"]
        if "error" in query:
            return Run(error=query["error"])
        rows = [["NULL" if v is None else str(v) for v in row] for row in query["answer"]]
        return Run(query["p50_ms"], rows)


class DuckDb:
    def __init__(self, database: Path, threads: int) -> None:
        import duckdb

        self.version: str = duckdb.__version__
        self._connection = duckdb.connect(database)
        self._connection.execute(f"SET threads = {threads}")
        self._connection.execute("SET enable_progress_bar = false")

    def load(self, suite: Suite) -> None:
        for table, columns in suite.tables.items():
            file = sql_string(str(suite.data / f"{table}.csv"))
            self._connection.execute(
                f"CREATE OR REPLACE TABLE {table} AS FROM read_csv({file}, header = true, "
                f"auto_detect = false, allow_quoted_nulls = false, columns = {columns}) "
                f"ORDER BY {suite.sort_key(table)}"
            )
        self._connection.execute("CHECKPOINT")

    def run(self, sql: str, runs: int) -> Run:
        sql = re.sub(r"(?i)\) *at,", ') "at",', sql)  # An alias that has become a keyword.
        rows = self._connection.execute(sql).fetchall()
        names = [column[0] for column in self._connection.description]
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            self._connection.execute(sql).fetchall()
            times.append(1000 * (time.perf_counter() - start))
        answer = [["NULL" if v is None else str(v) for v in row] for row in rows]
        return Run(statistics.median(times), answer, names)

    def close(self) -> None:
        self._connection.close()
