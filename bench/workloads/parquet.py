import shutil
from pathlib import Path

from driver.engines import DUCKDB, Engine, sql_string
from driver.figures import Figures
from driver.lab import DataSet, Lab
from driver.workload import Workload, lead
from workloads.retail import RETAIL

QUERIES = {
    "one day": "SELECT channel, sum(qty) FROM {file} WHERE day = DATE '2024-03-05' GROUP BY 1",
    "one month": "SELECT store_id, sum(qty * price) FROM {file} "
    "WHERE date_trunc('month', day) = DATE '2023-07-01' GROUP BY 1",
    "one day, in folders": (
        "SELECT sum(price) FROM {folders} WHERE year = 2024 AND month = 3 "
        "AND day = DATE '2024-03-05'"
    ),
    "a scattered filter": "SELECT count(*), sum(price) FROM {file} WHERE store_id = 17",
    "count": "SELECT count(*) FROM {file}",
    "a sum": "SELECT sum(qty * price) FROM {file}",
    "by text": "SELECT channel, sum(qty), max(cost) FROM {file} GROUP BY 1",
    "by month, in folders": "SELECT year, month, sum(qty) FROM {folders} GROUP BY ALL",
    "long text": "SELECT count(*) FROM {file} WHERE customer_id LIKE '%ab%'",
    "extremes": "SELECT min(sold_at), max(customer_id) FROM {file}",
}


def lake(lab: Lab) -> Path:
    folder = lab.scale_dir / "lake"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        with lab.engine("duckdb", RETAIL) as writer:
            unfinished.mkdir()
            writer.write(f"COPY sale TO {sql_string(unfinished / 'sale.parquet')}")
            writer.write(
                "COPY (SELECT *, year(day) AS year, month(day) AS month FROM sale) "
                f"TO {sql_string(unfinished / 'sale')} (FORMAT parquet, PARTITION_BY (year, month))"
            )
        unfinished.rename(folder)
    return folder


def leave_empty(lab: Lab, engine: Engine) -> None:
    engine.prepare("SELECT 1")


def measure(lab: Lab) -> Figures:
    paths = {"file": lake(lab) / "sale.parquet", "folders": lake(lab) / "sale/**/*.parquet"}
    tables = {name: sql_string(path) for name, path in paths.items()}
    queries = [lab.repeated(name, sql.format(**tables)) for name, sql in QUERIES.items()]
    return lab.compare(lab.contenders(DataSet("empty", leave_empty)), queries)


WORKLOAD = Workload(
    "parquet",
    "Parquet in place",
    "The sales of `retail`, which DuckDB writes with its defaults: as one file, and as folders by "
    "year and month. Both engines query those files from the page cache, and load nothing.",
    measure,
    "no query takes over 1.5 times DuckDB's time",
    lambda figures: lead(figures, mean=1 / 1.5, least=1 / 1.5, peer=DUCKDB),
    peers=("duckdb",),
)
