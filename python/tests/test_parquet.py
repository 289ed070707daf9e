"""The package reads and writes Parquet through pyarrow, and must agree with the native module."""

import datetime
import os
import random
import subprocess
import sys
import uuid
from decimal import Decimal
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
    assert "round_nanoseconds" in run(command, "FROM 't.parquet'")
    assert run(command, "FROM read_parquet('t.parquet', round_nanoseconds = true)") == (
        "0001-01-01 00:00:00,9999-12-31 00:00:00,2023-11-14 22:13:20.123457"
    )


@both
def test_period_is_refused(run, command, tmp_path):
    frame = pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M")})
    frame.to_parquet(tmp_path / "t.parquet")
    assert "pandas period" in run(command, "FROM 't.parquet'")


@both
def test_types_of_a_lake(run, command, tmp_path):
    columns = {
        "list": [[1, None]],
        "struct": [{"a": "x", "b": [0.5]}],
        "map": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64())),
        "half": np.array([1.5], np.float16),
        "wide": pa.array([Decimal("1.25")], pa.decimal256(50, 2)),
        "time": [datetime.time(1, 2)],
        "id": pa.array([uuid.UUID(int=1).bytes], pa.uuid()),
        "huge": pa.array([Decimal(10**45)], pa.decimal256(50, 0)),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert run(command, "SELECT * EXCLUDE (huge) FROM 't.parquet'") == (
        '"[1,null]","{""a"":""x"",""b"":[0.5]}","{""k"":1}",1.5,1.25,01:02:00,'
        + str(uuid.UUID(int=1))
    )
    assert run(command, "SELECT count(*) FROM 't.parquet'") == "1"
    assert "column huge" in run(command, "FROM 't.parquet'")


@both
def test_pruning_changes_no_answer(run, command, tmp_path, pytestconfig):
    seed = pytestconfig.getoption("seed")
    print("seed", seed)
    rng = random.Random(seed)

    def some(values):
        return [None if rng.random() < 0.1 else value for value in values]

    for year in (2023, 2024):
        first = datetime.datetime(year, 1, 1)
        columns = {
            "n": some(range(-100, 100)),
            "u": pa.array(some(2**63 - 100 + i for i in range(200)), pa.uint64()),
            "x": some(float("nan") if i % 70 == 0 else i / 4 for i in range(200)),
            "m": some(Decimal(i - 100) / 4 for i in range(200)),
            "s": some(chr(60 + i) * 3 for i in range(200)),
            "t": some(first + datetime.timedelta(hours=40 * i) for i in range(200)),
        }
        (folder := tmp_path / "lake" / f"year={year}").mkdir(parents=True)
        pq.write_table(pa.table(columns), folder / "a.parquet", row_group_size=10)

    def condition():
        k, op = (
            rng.randrange(200),
            rng.choice(["=", "<", "<=", ">", ">=", "<>", "IS DISTINCT FROM"]),
        )
        return rng.choice([
            f"n {op} {k - 100}", f"-n {op} {k}", f"{k} {op} n * 2", f"u {op} {2**63 - 100 + k}",
            f"x {op} {k / 4}", f"m {op} {k / 4 - 25}", f"s {op} '{chr(60 + k) * 3}'", "n IS NULL",
            f"month(t) {op} {k % 12}", f"date_trunc('month', t) {op} DATE '2024-0{1 + k % 9}-01'",
            f"year {op} 2023", f"n IN ({k}, NULL)", f"n NOT IN ({k})", "x = 'NaN'", "s LIKE 'é%'",
        ])  # fmt: skip

    conditions = [
        f"{condition()} {rng.choice(['AND', 'OR', 'AND NOT'])} {condition()}" for _ in range(150)
    ]
    script = "".join(
        f"SELECT count(*), sum(n) FROM 'lake/**/*.parquet' WHERE {one};" for one in conditions
    )
    script += "".join(
        f"SELECT min({name}), max({name}), max(year) FROM 'lake';" for name in columns
    )
    pruned = run(command, script)
    assert len(pruned.splitlines()) == len(conditions) + len(columns)
    assert pruned == run(command, "SET disabled_rules = 'prune_files';" + script)


def test_filters_skip_row_groups_and_folders(db, tmp_path):
    db.execute(
        f"COPY (SELECT range AS n, n % 4 AS k FROM range(400)) TO '{tmp_path}/lake' "
        "(FORMAT parquet, PARTITION_BY (k))"
    )
    pq.write_table(pa.table({"n": range(1000)}), tmp_path / "t.parquet", row_group_size=100)
    for source, read, whole in [
        ("lake' WHERE k = 1", 100, 400),
        ("t.parquet' WHERE n + 1 = 555", 100, 1000),
        ("t.parquet'", 0, 1000),
    ]:
        sql = f"SELECT max(n) FROM '{tmp_path}/{source}"
        assert db.execute(sql).stats["rows_read"] == read
        assert (
            db.execute(sql + " SETTINGS disabled_rules = 'prune_files'").stats["rows_read"] == whole
        )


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
        monkeypatch.setattr("starbit._parquet._checked", ctrl_c)
    else:
        monkeypatch.setattr(pq.ParquetWriter, "write_table", ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        db.execute(f"COPY (FROM '{tmp_path}/t.parquet') TO '{tmp_path}/out.parquet'")
    assert [file.name for file in tmp_path.iterdir()] == ["t.parquet"]
    with pytest.raises(starbit.ProgrammingError):
        db.execute("SELEC")
