from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab
from driver.workload import NOT_COMPARED, Verdict, Workload

BARE = "Starbit, no index"


def measure(lab: Lab) -> Figures:
    contenders = {BARE: Contender("starbit", star.NO_INDEX), **lab.contenders(star.STANDARD)}
    figures = Figures(list(contenders), {"size": {}}, unit="MB")
    figures.ratios = {f"{peer} ratio": [peer, STARBIT] for peer in figures.peers}
    for label, contender in contenders.items():
        with lab.engine(contender.engine, contender.data) as engine:
            figures.rows["size"][label] = engine.stored_bytes() / 1e6
    return figures


def check(figures: Figures) -> Verdict:
    sizes = figures.rows["size"]
    if DUCKDB not in sizes:
        return NOT_COMPARED
    bare, indexed = sizes[BARE] / sizes[DUCKDB], sizes[STARBIT] / sizes[DUCKDB]
    text = f"{bare:.2f} of DuckDB's without indexes, {indexed:.2f} with"
    return Verdict(text, bare <= 1 and indexed <= 1.8)


WORKLOAD = Workload(
    "size",
    "Size on disk",
    "All five SSB tables. Starbit has its 11 join indexes, except in the first column.",
    measure,
    "at most DuckDB's without indexes, and 1.8 times with",
    check,
)
