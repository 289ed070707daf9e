import re
import statistics

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab, Query, read_queries
from driver.workload import NOT_COMPARED, Verdict, Workload, lead
from workloads.retail import BASKETS_PER_SCALE, RETAIL, SQL

SUMMARY = "DuckDB, summary table"
CHANGED = "Starbit, after writes"
JOINS = "JOIN store ON store_id = store.id LEFT JOIN customer ON customer_id = customer.id"
INDEX = (
    "CREATE AGGREGATE INDEX overview ON sale AS SELECT date_trunc('month', day), region, segment, "
    f"channel, sum(qty * price), sum(qty), count(*), max(price) FROM sale {JOINS} GROUP BY ALL"
)
TABLE = (
    "CREATE TABLE summary AS SELECT CAST(date_trunc('month', day) AS DATE) AS day, region, "
    "segment, channel, sum(qty * price) AS amount, sum(qty) AS qty, count(*) AS n, "
    f"max(price) AS price FROM sale {JOINS} GROUP BY ALL"
)
MOVE = (
    "UPDATE customer SET segment = 'moved' "
    "WHERE id IN (SELECT id FROM customer ORDER BY id LIMIT 100)"
)
INDEXED = star.altered("retail-overview", INDEX, RETAIL)
SUMMARIZED = star.altered("retail-summary", TABLE, RETAIL)


def writes(lab: Lab) -> str:
    """A basket has four sales on average."""
    step = max(1, round(lab.scale * BASKETS_PER_SCALE) // 250)
    return f"{MOVE}; DELETE FROM sale WHERE basket % {step} = 0"


def on_summary(sql: str) -> str:
    sql = re.sub(r"(LEFT )?JOIN \w+ ON \w+ = \w+\.id", "", sql)
    for old, new in {
        "FROM sale": "FROM summary",
        "qty * price": "amount",
        "count(*)": "sum(n)",
        "avg(qty)": "sum(qty) / sum(n)",
    }.items():
        sql = sql.replace(old, new)
    return sql


def queries(lab: Lab) -> list[Query]:
    return [lab.repeated(name, sql) for name, sql in read_queries(SQL / "covered.sql").items()]


def measure(lab: Lab) -> Figures:
    drawn = queries(lab)
    contenders = {
        STARBIT: Contender("starbit", INDEXED, in_python=True),
        DUCKDB: Contender("duckdb", RETAIL),
        SUMMARY: Contender("duckdb", SUMMARIZED, rewrite=on_summary),
    }
    figures = lab.compare(contenders, drawn)
    changed = {
        label: Contender(
            one.engine, star.altered("retail-written", writes, one.data), in_python=True
        )
        for label, one in contenders.items()
        if label != SUMMARY
    }
    after = lab.compare(changed, drawn)
    figures.faults += after.faults
    figures.columns.insert(1, CHANGED)
    figures.ratios["after writes, ratio"] = [CHANGED, STARBIT]
    for name, row in after.rows.items():
        if STARBIT in row:
            figures.rows[name][CHANGED] = row[STARBIT]
    return figures


def check(figures: Figures) -> Verdict:
    verdict, slowdowns = lead(figures, mean=200, peer=DUCKDB), figures.ratio(CHANGED, STARBIT)
    if verdict.met is None or len(slowdowns) < len(figures.rows):
        return NOT_COMPARED
    on_table = statistics.geometric_mean(figures.lead([SUMMARY]).values())
    worst = max(slowdowns.values())
    return Verdict(
        f"{verdict.measured}; summary table: {on_table:.1f} times; "
        f"after writes at most {worst:.1f} times as long",
        verdict.met and worst <= 3,
    )


WORKLOAD = Workload(
    "aggregates",
    "With an aggregate index, unlike all others",
    f"The questions of `bench/retail/covered.sql` on `retail`, after `{INDEX}`. DuckDB reads the "
    "facts, or as its best case a ready-made table of the same groups. The writes change 100 "
    "customers and delete about 1,000 sales, with no `OPTIMIZE`. The first query after them, "
    "which corrects the cells, is not timed. Both engines are timed in Python.",
    measure,
    "200 times DuckDB; after writes at most 3 times as long",
    check,
    peers=("duckdb",),
    packages=("starbit",),
    options={"runs": 9},
)
