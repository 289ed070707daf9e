import shutil
import subprocess
import sys
from pathlib import Path

import starbit

EXAMPLE = Path(__file__).parents[2] / "examples" / "dbt"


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


def test_star_keeps_its_indexes_through_every_kind_of_run(tmp_path):
    project = shutil.copytree(
        EXAMPLE, tmp_path / "shop", ignore=shutil.ignore_patterns("shop.db", "target")
    )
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
