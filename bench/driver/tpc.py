"""Generates, loads and compares TPC-H and TPC-DS, with the same sort orders in both engines."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

from driver.engines import DUCKDB, ROOT, Engine, Starbit, sql_string
from driver.figures import Figures
from driver.lab import DataSet, Lab, Query, announce

GENERATOR_VENV = ROOT / "build" / "tpc-generator"
OPTIONS = {"tpc_scale": 1.0, "queries": []}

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


class Suite:
    """Generates its files on first use."""

    def __init__(self, lab: Lab, name: str, scale: float) -> None:
        self._folder = lab.work_dir / "tpc" / f"{name}-{scale:g}"
        self._files = self._folder / "data"
        description = self._files / "suite.json"  # Written last.
        if not description.exists():
            announce(f"Generating {name} at scale {scale:g}")
            self._files.mkdir(parents=True, exist_ok=True)
            make_venv, python = ROOT / "scripts" / "make-venv", GENERATOR_VENV / "bin" / "python"
            subprocess.run([make_venv, GENERATOR_VENV, "duckdb==1.1.3"], check=True)
            generate = ["-m", "driver.tpc_generate", name, str(scale), str(self._files)]
            subprocess.run([python, *generate], check=True, cwd=ROOT / "bench")
        suite = json.loads(description.read_text())
        self._tables: dict[str, dict[str, str]] = suite["tables"]  # To columns, to SQL types.
        self.queries = {f"Q{n}": sql.strip().rstrip(";") for n, sql in suite["queries"].items()}
        self.data = DataSet(name, self._fill, place=self._place)

    def _place(self, _: Lab, engine: str) -> tuple[Path, Path]:
        database = "peer.duckdb" if engine == "duckdb" else engine
        return self._folder / database, self._folder / f"loaded-{engine}"

    def _fill(self, _: Lab, engine: Engine) -> None:
        for table, columns in self._tables.items():
            key = (FACT_SORT_KEYS | COMPOSITE_KEYS).get(table, next(iter(columns)))
            file = self._files / f"{table}.csv"
            if isinstance(engine, Starbit):
                declared = ", ".join(f"{name} {kind}" for name, kind in columns.items())
                order = "ORDER BY" if table in FACT_SORT_KEYS else "PRIMARY KEY"
                engine.prepare(f"CREATE TABLE {table} ({declared}) {order} ({key})")
                engine.load_file(table, file)
                engine.prepare(f"OPTIMIZE TABLE {table}")
            else:
                engine.prepare(
                    f"CREATE OR REPLACE TABLE {table} AS FROM read_csv({sql_string(file)}, "
                    "header = true, auto_detect = false, allow_quoted_nulls = false, "
                    f"columns = {columns}) ORDER BY {key}"
                )


def quote_at(sql: str) -> str:
    """The alias has become a keyword of DuckDB."""
    return re.sub(r"(?i)\) *at,", ') "at",', sql)


def measure(lab: Lab, name: str) -> Figures:
    """Each query has a Starbit process of its own, so that a crash costs only that one."""
    suite = Suite(lab, name, lab.options.tpc_scale)
    contenders = lab.contenders(suite.data, in_a_row=True, arguments=("--set=timeout=60s",))
    contenders[DUCKDB] = replace(contenders[DUCKDB], rewrite=quote_at)
    queries: list[Query] = [
        lab.repeated(query, sql)
        for query, sql in suite.queries.items()
        if not lab.options.queries or query.removeprefix("Q") in lab.options.queries
    ]
    figures = lab.compare(contenders, queries)
    figures.faults += figures.notes  # An answer that DuckDB did not check must not pass.
    figures.notes = [] if lab.options.tpc_scale == 1 else [f"At scale {lab.options.tpc_scale:g}."]
    return figures
