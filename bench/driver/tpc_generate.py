"""Writes the tables and queries of TPC-H or TPC-DS. It runs under DuckDB 1.1, the last whose
Python package has the generators built in.

Usage: python -m driver.tpc_generate tpch|tpcds SCALE DIRECTORY
"""

import json
import sys
from pathlib import Path

import duckdb

from driver.engines import sql_string


def main() -> None:
    suite, scale, directory = sys.argv[1], float(sys.argv[2]), Path(sys.argv[3])
    generator = {"tpch": "dbgen", "tpcds": "dsdgen"}[suite]
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"CALL {generator}(sf = {scale})")

    tables: dict[str, dict[str, str]] = {}
    for table, column, kind in connection.execute(
        "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal "
        "ORDER BY table_name, column_index"
    ).fetchall():
        tables.setdefault(table, {})[column] = kind
    for table in tables:
        connection.execute(f"COPY {table} TO {sql_string(directory / f'{table}.csv')}")
    queries = dict(connection.execute(f"FROM {suite}_queries()").fetchall())
    (directory / "suite.json").write_text(json.dumps({"tables": tables, "queries": queries}))


if __name__ == "__main__":
    main()
