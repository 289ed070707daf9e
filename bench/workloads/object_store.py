import contextlib
import json
import os
import shutil
import statistics
from pathlib import Path

from driver import star
from driver.answers import difference
from driver.engines import DUCKDB, STARBIT, Run, output_of, sql_string, time_query
from driver.figures import Figures
from driver.lab import Lab, announce
from driver.object_store import Proxy, Store, conda_environment, start_minio
from driver.workload import Workload

DELAY_SECONDS = 0.02
WARM_ROUNDS = 50
# The newest whose httpfs conda-forge has.
DUCKDB_PACKAGES = ("python-duckdb=1.5.1", "duckdb-extension-httpfs=1.5.1")
COLD_DUCKDB = """
import duckdb, json, os, sys, time
db = duckdb.connect(config={
    "autoinstall_known_extensions": False, "threads": sys.argv[2],
    "allow_unsigned_extensions": True,
    "extension_directory": sys.prefix + "/duckdb/extensions"})
db.load_extension("httpfs")
db.execute(
    "CREATE SECRET (TYPE s3, KEY_ID ?, SECRET ?, ENDPOINT ?, URL_STYLE 'path', USE_SSL false)",
    [os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"],
     os.environ["AWS_ENDPOINT_URL"].removeprefix("http://")])
db.execute("SET enable_progress_bar = false")
start = time.perf_counter()
rows = db.execute(sys.argv[1]).fetchall()
print(json.dumps([1000 * (time.perf_counter() - start), [list(map(str, row)) for row in rows]]))
"""


def upload(lab: Lab, store: Store, folder: Path) -> None:
    import pyarrow.fs

    announce("Uploading")
    clustered = lab.starbit(star.CLUSTERED).path
    output_of([lab.programs / "starbit", "sync", clustered, f"s3://{store.bucket}/db"])
    with lab.engine("duckdb", star.STANDARD) as source:
        for table in star.TABLES:
            file = folder / f"{table}.parquet"
            source.write(f"COPY {table} TO {sql_string(file)} (COMPRESSION zstd)")
            target = f"{store.bucket}/{file.name}"
            pyarrow.fs.copy_files(str(file), target, destination_filesystem=store.files)


def run_cold_duckdb(lab: Lab, store: Store, sql: str) -> Run:
    python = conda_environment("duckdb-httpfs", *DUCKDB_PACKAGES) / "bin" / "python"
    tables = ", ".join(
        f"{table} AS NOT MATERIALIZED (FROM 's3://{store.bucket}/{table}.parquet')"
        for table in star.TABLES
    )
    command = [str(python), "-c", COLD_DUCKDB, f"WITH {tables} {sql}", str(lab.threads)]
    return Run(*json.loads(output_of(command)))


def run_cold_starbit(lab: Lab, store: Store, sql: str) -> Run:
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
    options = ["--warmup=0", "--runs=1", "--json", "--answers", f"--threads={lab.threads}"]
    file = Path(os.environ["XDG_CACHE_HOME"]).with_name("query.sql")
    file.write_text(sql)
    url = f"s3://{store.bucket}/db"
    report = json.loads(output_of([lab.programs / "starbit-bench", "run", url, file, *options]))
    return Run(report["open_ms"] + report["queries"][0]["p50_ms"], report["queries"][0]["answer"])


def measure_cold(lab: Lab, store: Store, proxy: Proxy, figures: Figures) -> None:
    for name, sql in star.QUERIES.items():
        announce(f"Timing {name}")
        row, runs = figures.rows.setdefault(name, {}), []
        for label, run_cold in ((STARBIT, run_cold_starbit), (DUCKDB, run_cold_duckdb)):
            proxy.counts[:] = [0, 0]
            runs.append(run_cold(lab, store, sql))
            row[label] = round(runs[-1].ms)
            row[f"{label}, requests"] = proxy.counts[0]
            row[f"{label}, MB"] = round(proxy.counts[1] / 1e6, 1)
        if found := difference(sql, *runs):
            figures.faults.append(f"{name}: {found}.")
    ratios = figures.ratio(DUCKDB, STARBIT).values()
    figures.details["cold, times DuckDB"] = round(statistics.geometric_mean(ratios), 1)


def measure_warm(lab: Lab, store: Store, figures: Figures) -> None:
    import starbit

    paths = {
        "local": str(lab.starbit(star.CLUSTERED).path),
        "max_age=1s": f"s3://{store.bucket}/db?max_age=1s",
        "by default": f"s3://{store.bucket}/db",
    }
    means: dict[str, float] = {}
    for group in (["local", "max_age=1s"], ["by default"]):
        connections = {label: starbit.connect(paths[label], read_only=True) for label in group}
        totals = dict.fromkeys(group, 0.0)
        rounds = WARM_ROUNDS if len(group) > 1 else 2
        for turn in range(rounds + 1):
            for label, db in connections.items():
                db.execute(f"SET threads = {lab.threads}")
                ms = sum(time_query(db, sql).ms for sql in star.QUERIES.values())
                totals[label] += ms if turn > 0 else 0
        means |= {label: total / rounds / len(star.QUERIES) for label, total in totals.items()}
    figures.details |= {f"warm, {label}, mean ms": round(ms, 2) for label, ms in means.items()}
    figures.details["warm, max_age=1s over local"] = round(means["max_age=1s"] / means["local"], 2)


def measure(lab: Lab) -> Figures:
    traffic = (f"{label}, {unit}" for unit in ("requests", "MB") for label in (STARBIT, DUCKDB))
    figures = Figures.against_duckdb(*traffic)
    with lab.scratch() as folder, start_minio(folder) as store:
        upload(lab, store, folder)
        with contextlib.closing(Proxy(store.port, DELAY_SECONDS)) as proxy:
            os.environ["AWS_ENDPOINT_URL"] = proxy.endpoint
            measure_cold(lab, store, proxy, figures)
            measure_warm(lab, store, figures)
    return figures


WORKLOAD = Workload(
    "object-store",
    "SSB from an object store",
    "MinIO on the loopback, behind a proxy that adds 20 ms to each request. Cold, each query runs "
    "once, in a new process with no cache, and its milliseconds include opening the database. "
    "Starbit has the database of `clustered`. DuckDB 1.5.1 reads through `httpfs` a Parquet file "
    "for each table, with the facts in date order. Warm, the 13 queries take turns with those of a "
    "local database, and the means include every request for the newest version.",
    measure,
    "cold, 3 times DuckDB; warm, within 1.2 times a local database",
    peers=("duckdb",),
    packages=("starbit", "pyarrow"),
)
