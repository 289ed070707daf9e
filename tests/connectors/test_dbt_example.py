import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import starbit

EXAMPLE = Path(__file__).parents[2] / "examples" / "dbt"


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(
        EXAMPLE, tmp_path / "shop", ignore=shutil.ignore_patterns("shop.db", "target")
    )


def dbt(project, *arguments):
    command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", *arguments]
    outcome = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr


def check_dashboard(db):
    cursor = db.execute("FROM dashboard ORDER BY month")
    rows = cursor.fetchall()
    assert cursor.stats["join_index_uses"] >= 2
    assert rows == db.execute("FROM dashboard ORDER BY month SETTINGS optimizer = off").fetchall()
    assert db.check() == []
    return rows


def test_star_keeps_its_indexes_through_every_kind_of_run(project):
    dbt(project, "build")
    db = starbit.connect(project / "shop.db", read_only=True)
    first = check_dashboard(db)
    assert len(first) == 3

    dbt(project, "build", "--vars", "{last_day: 2024-04-30}")
    assert db.execute("SELECT count(*) FROM sale").fetchall() == [(121 * 2000,)]
    second = check_dashboard(db)
    assert second[:3] == first

    parts = "SELECT name FROM system.parts WHERE table_name = 'sale' ORDER BY 1"
    before = db.execute(parts).fetchall()
    dbt(
        project,
        "build",
        "--full-refresh",
        "--select",
        "city product product_history",
        "--vars",
        "{brands: 39}",
    )
    assert check_dashboard(db) != second
    assert db.execute(parts).fetchall() == before
    assert db.execute("SELECT count(*) > 2000 FROM product_history").fetchall() == [(True,)]

    dbt(project, "build", "--full-refresh")
    assert check_dashboard(db) == first
    dbt(project, "docs", "generate")
    assert "One row for each line" in (project / "target" / "catalog.json").read_text()


def test_hooks_outside_the_transaction_run_and_two_indexes_of_one_name_fail(project):
    (project / "models" / "hooked.sql").write_text("""{{ config(
        materialized='table', pre_hook=[before_begin('create table audit (n integer)')],
        post_hook=[after_commit('insert into audit values (9)')]) }} select 1 as n""")
    dbt(project, "run", "--select", "hooked")
    assert starbit.connect(project / "shop.db").execute("FROM audit").fetchall() == [(9,)]
    (project / "models" / "clash.sql").write_text("""{{ config(
        materialized='table',
        indexes=[{'columns': ['a_b']}, {'columns': ['a', 'b'], 'unique': true}]
        ) }} select 1 as a, 2 as b, 3 as a_b""")
    with pytest.raises(AssertionError, match="clash_by_a_b"):
        dbt(project, "run", "--select", "clash")


def test_incremental_model_goes_on_when_its_source_changes_meanwhile(project):
    (project / "models" / "copied.sql").write_text(
        "{{ config(materialized='incremental', unique_key='n') }} select distinct n from raw"
    )
    db, done = starbit.connect(project / "shop.db"), threading.Event()
    db.execute("CREATE TABLE raw AS SELECT 1 AS n")
    dbt(project, "run", "--select", "copied")

    def load():
        while not done.wait(0.005):
            db.execute("INSERT INTO raw VALUES (2)")

    loader = threading.Thread(target=load)
    loader.start()
    try:
        dbt(project, "run", "--select", "copied")
    finally:
        done.set()
        loader.join()
    assert db.execute("FROM copied ORDER BY n").fetchall() == [(1,), (2,)]
