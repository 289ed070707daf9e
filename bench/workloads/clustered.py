import re

from driver import star
from driver.engines import DUCKDB, STARBIT, DuckDb, Engine, sql_string
from driver.figures import Figures
from driver.lab import Contender, DataSet, Lab
from driver.workload import Verdict, Workload, lead
from workloads import fresh

FLAT = "DuckDB, flat"
RUNS = 25


def fill_flat(lab: Lab, engine: Engine) -> None:
    """With just the columns that the queries read."""
    source = lab.engine("duckdb", star.STANDARD)
    assert isinstance(source, DuckDb)
    columns = dict.fromkeys(
        re.findall(r"\b(?:lo|[cdps])_\w+", without_joins(" ".join(star.QUERIES.values())))
    )
    joins = " ".join(
        f"JOIN star.{table} ON {key} = {star.TABLES[table].sort_key}"
        for key, table in star.FOREIGN_KEYS.items()
    )
    engine.write(f"ATTACH {sql_string(source.file)} AS star (READ_ONLY)")
    engine.prepare(
        f"CREATE TABLE {star.FACTS} AS SELECT {', '.join(columns)} FROM star.{star.FACTS} {joins} "
        f"ORDER BY {', '.join(star.CLUSTER_KEYS)}, {star.TABLES[star.FACTS].sort_key}"
    )


def without_joins(sql: str) -> str:
    return re.sub(r"\n  JOIN .*", "", sql)


OURS = Contender("starbit", star.CLUSTERED, in_python=True)
CONTENDERS = {
    STARBIT: OURS,
    DUCKDB: Contender("duckdb", star.STANDARD),
    FLAT: Contender("duckdb", DataSet("flat", fill_flat, star.STANDARD), rewrite=without_joins),
}


def measure(lab: Lab) -> Figures:
    figures = fresh.compare(lab, CONTENDERS)
    sizes = {
        name: lab.engine(one.engine, one.data).stored_bytes() for name, one in CONTENDERS.items()
    }
    figures.details["size over that of DuckDB's star"] = round(sizes[STARBIT] / sizes[DUCKDB], 3)
    return figures


def check(figures: Figures) -> Verdict:
    on_star, on_flat = lead(figures, mean=70, peer=DUCKDB), lead(figures, mean=25, peer=FLAT)
    size = figures.details["size over that of DuckDB's star"]
    return Verdict(
        f"{on_star.measured}; flat: {on_flat.measured}; {size:.2f} of DuckDB's size",
        on_star.met and on_flat.met and size <= 1.25,
    )


WORKLOAD = Workload(
    "clustered",
    "SSB clustered, with fresh constants",
    f"As `fresh`, over {RUNS} rounds, after `{star.CLUSTER_BY}` and `OPTIMIZE`. DuckDB has the "
    "star in date order, and as its best case a flat table in Starbit's order, with the joins "
    "done. A run that meets blocks which Starbit has not cached yet is slower: see its slowest.",
    measure,
    "70 times DuckDB, and 25 times on its flat table; 1.25 times its size",
    check,
    peers=("duckdb",),
    packages=("starbit",),
    options={"runs": RUNS},
)
