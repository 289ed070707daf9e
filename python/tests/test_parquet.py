"""The package reads and writes Parquet through pyarrow, and must agree with the native module."""

import datetime
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import starbit

ROOT = Path(__file__).resolve().parents[2]
NATIVE = [Path(os.environ.get("STARBIT_PROGRAMS", ROOT / "build" / "release" / "bin")) / "starbit"]
PACKAGE = [sys.executable, "-m", "starbit"]


@pytest.fixture
def run(tmp_path):
    def run(command, sql):
        words = [*command, "sql", "db", "--format", "csv", "--no-header", "-c", sql]
        done = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path, check=False)
        if "no Parquet module" in done.stderr:
            pytest.skip("this build has no Parquet module")
        return done.stdout.strip() if done.returncode == 0 else "failed: " + done.stderr

    return run


both = pytest.mark.parametrize("command", [NATIVE, PACKAGE], ids=["native", "package"])


def flip_a_bit_of_500(path):
    data = bytearray(path.read_bytes())
    data[data.index((500).to_bytes(8, "little")) + 3] ^= 1
    path.write_bytes(data)


@both
def test_damaged_page_is_refused(run, command, tmp_path):
    run(command, "COPY (FROM numbers(1000)) TO 't.parquet' (compression 'none')")
    assert run(command, "SELECT SUM(number) FROM 't.parquet'") == "499500"
    flip_a_bit_of_500(tmp_path / "t.parquet")
    answer = run(command, "SELECT SUM(number) FROM 't.parquet'")
    assert answer.startswith("failed: ")
    assert "t.parquet" in answer
    assert "checksum" in answer


@both
def test_timestamps_of_spark(run, command, tmp_path):
    table = pa.table(
        {
            "first": pa.array([datetime.datetime(1, 1, 1)]),
            "last": pa.array([datetime.datetime(9999, 12, 31)]),
            "fine": pa.array([1700000000123456789], pa.timestamp("ns")),
        }
    )
    pq.write_table(
        table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert run(command, "FROM 't.parquet'") == (
        "0001-01-01 00:00:00,9999-12-31 00:00:00,2023-11-14 22:13:20.123456"
    )


@both
def test_period_is_refused(run, command, tmp_path):
    frame = pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M")})
    frame.to_parquet(tmp_path / "t.parquet")
    assert "pandas period" in run(command, "FROM 't.parquet'")


def test_both_write_the_same_layout(run, tmp_path):
    def layout(command):
        rows = "SELECT number, 'a' AS text, DATE '2024-01-01' AS day FROM numbers(1100000)"
        assert run(command, f"COPY ({rows}) TO 't.parquet' (compression 'lz4')") == ""
        file = pq.ParquetFile(tmp_path / "t.parquet").metadata
        groups = [file.row_group(i) for i in range(file.num_row_groups)]
        shapes = [(group.num_rows, group.column(0).compression) for group in groups]
        return shapes, file.metadata, file.schema.to_arrow_schema()

    assert layout(NATIVE) == layout(PACKAGE)


@pytest.mark.parametrize(
    "script",
    [
        "cursor = db.execute(f\"FROM '{file}'\"); cursor.fetchone()",
        "keep_busy(f\"SELECT SUM(n) FROM '{file}'\")",
        "keep_busy(f\"COPY (FROM numbers(1000000000000)) TO '{file}.out.parquet'\")",
    ],
    ids=["cursor", "reading thread", "writing thread"],
)
def test_the_interpreter_ends_cleanly_in_the_middle_of_a_file(tmp_path, script):
    pq.write_table(pa.table({"n": np.arange(3_000_000)}), tmp_path / "t.parquet")
    start = """
import atexit, sys, threading, time
file = sys.argv[1]
atexit.register(lambda: print(len(db.duplicate().execute(f"FROM '{file}'").fetchmany(200000))))
import starbit
db = starbit.connect(file + ".db")
def keep_busy(sql):
    def repeat():
        while True:
            try:
                db.execute(sql)
            except starbit.Error:
                return
    threading.Thread(target=repeat, daemon=True).start()
    while "starbit._parquet" not in sys.modules:
        time.sleep(0.01)
"""
    command = [sys.executable, "-c", start + script, tmp_path / "t.parquet"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "200000\n", "")


@pytest.mark.parametrize("step", ["open", "read", "write"])
def test_ctrl_c_inside_pyarrow(db, tmp_path, monkeypatch, ctrl_c, step):
    pq.write_table(pa.table({"n": [1]}), tmp_path / "t.parquet")
    if step == "open":
        monkeypatch.setattr(pq.ParquetFile, "__init__", ctrl_c)
    elif step == "read":
        monkeypatch.setattr(pq.ParquetFile, "iter_batches", lambda *_, **__: map(ctrl_c, [0]))
    else:
        monkeypatch.setattr(pq.ParquetWriter, "write_table", ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        db.execute(f"COPY (FROM '{tmp_path}/t.parquet') TO '{tmp_path}/out.parquet'")
    assert [file.name for file in tmp_path.iterdir()] == ["t.parquet"]
    with pytest.raises(starbit.ProgrammingError):
        db.execute("SELEC")
