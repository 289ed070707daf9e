"""Makes the retail star and a Superset that shows it, once, and serves that on 127.0.0.1."""

import argparse
import os
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb

import starbit

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
RETAIL = CHECKOUT / "bench" / "retail"

VIEW = """
CREATE VIEW sales AS
SELECT day, channel, qty, price, region, format, brand, department
FROM sale
JOIN store ON store_id = store.id
JOIN product ON product_id = product.id
JOIN category ON category_id = category.id
"""


def make_star(folder: Path, scale: float) -> None:
    """DuckDB generates the rows, as for the benchmark. Its copy stays, for check.py."""
    schema = (RETAIL / "schema.sql").read_text()
    with (
        duckdb.connect(folder / "retail.duckdb") as source,
        starbit.connect(folder / "retail.db") as db,
    ):
        source.execute(re.sub(r" PRIMARY KEY|\nORDER BY \(\w+\)", "", schema) + VIEW)
        source.execute(f"SET VARIABLE baskets = {round(scale * 500_000)}; SET VARIABLE seed = 1")
        source.execute((RETAIL / "generate.sql").read_text())
        db.execute(schema + (RETAIL / "indexes.sql").read_text() + VIEW)
        for table in re.findall(r"CREATE TABLE (\w+)", schema):
            db.append(table, source.sql(f"FROM {table}"))


def set_up(home: Path, scale: float) -> None:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(0o700, parents=True)
    (home / "secret").write_text(secrets.token_urlsafe(42))
    password = secrets.token_urlsafe(12)
    make_star(home, scale)
    command = [sys.executable, str(HERE / "dashboard.py"), str(home / "retail.db")]
    subprocess.run(command, input=password, text=True, check=True)
    (home / "password").write_text(password)  # Last, since it shows that all is there.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8088)
    parser.add_argument("--scale", type=float, default=1, help="2 million sales for each unit")
    parser.add_argument("--folder", type=Path, default=CHECKOUT / "build" / "superset")
    arguments = parser.parse_args()
    home = arguments.folder.resolve() / f"superset-{arguments.scale:g}"
    os.environ["SUPERSET_HOME"] = str(home)
    os.environ["SUPERSET_CONFIG_PATH"] = str(HERE / "superset_config.py")
    os.environ["SCARF_ANALYTICS"] = "false"
    if not (home / "password").exists():
        set_up(home, arguments.scale)
    address = f"127.0.0.1:{arguments.port}"
    print(
        f"Open http://{address}/superset/dashboard/retail/ as admin. "
        f"The password is in {home}/password",
        flush=True,
    )
    server = ["-m", "gunicorn", "--bind", address, "--threads", "8", "superset.app:create_app()"]
    os.execv(sys.executable, [sys.executable, *server])


if __name__ == "__main__":
    main()
