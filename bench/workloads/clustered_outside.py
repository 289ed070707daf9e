import random
from collections.abc import Callable

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab, Query
from driver.workload import NOT_COMPARED, Verdict, Workload

PLAIN = "Starbit, not clustered"
ATTRIBUTES = (
    "c_city", "s_city", "p_category", "p_brand1",  # With a join index.
    "c_mktsegment", "p_color", "p_size", "d_dayofweek", "d_date", "c_name",
)  # fmt: skip
COLUMNS = ("lo_shipmode", "lo_quantity", "lo_orderdate", "lo_orderkey")


def filter_on(lab: Lab, column: str, pick: Callable[..., list[list[str]]]) -> Query:
    table, source = star.FACTS, star.FACTS
    for key, dimension in star.FOREIGN_KEYS.items():
        if column in star.TABLES[dimension].columns:
            table = dimension
            source += f" JOIN {table} ON {key} = {star.TABLES[table].sort_key}"
    sample = f"SELECT DISTINCT {column} FROM (FROM {table} LIMIT 100000) ORDER BY 1"
    values = pick(lab.starbit(star.STANDARD).look_up(sample), k=lab.runs)
    return Query(
        column,
        tuple(f"SELECT SUM(lo_revenue) FROM {source} WHERE {column} = '{v}'" for (v,) in values),
    )


def measure(lab: Lab) -> Figures:
    pick = random.Random(lab.seed).choices
    contenders = {
        STARBIT: Contender("starbit", star.CLUSTERED),
        PLAIN: Contender("starbit", star.STANDARD),
        DUCKDB: Contender("duckdb", star.STANDARD),
    }
    figures = lab.compare(contenders, [filter_on(lab, c, pick) for c in (*ATTRIBUTES, *COLUMNS)])
    figures.ratios["clustered ratio"] = [STARBIT, PLAIN]
    return figures


def check(figures: Figures) -> Verdict:
    ratios = figures.ratio(STARBIT, PLAIN)
    if len(ratios) < len(figures.rows):
        return NOT_COMPARED
    worst = [max(names, key=lambda name: ratios[name]) for names in (ATTRIBUTES, COLUMNS)]
    texts = [f"{ratios[name]:.2f} times as long ({name})" for name in worst]
    return Verdict(
        f"attributes: at most {texts[0]}; fact columns: {texts[1]}", ratios[worst[0]] <= 1.3
    )


WORKLOAD = Workload(
    "clustered-outside",
    "Filters outside the clustering",
    "The revenue for one value of a column that is no key of the clustering, with and without it. "
    "The first four attributes have a join index. Without the clustering, the facts are in the "
    "order of `lo_orderdate` and `lo_orderkey`.",
    measure,
    "attributes at most 1.3 times as long",
    check,
    peers=("duckdb",),
    options={"runs": 9},
)
