from dataclasses import replace

from driver import star
from driver.lab import Lab
from driver.workload import Workload, lead


def change(lab: Lab, table: star.Table) -> star.Table:
    """Raises uniform keys to the fourth power."""
    expressions = {}
    for key in table.columns.keys() & {"lo_custkey", "lo_partkey", "lo_suppkey"}:
        count = star.row_count(lab, star.FOREIGN_KEYS[key])
        uniform = f"(CAST({key} - 1 AS DOUBLE) / {count})"
        rank = f"FLOOR({count} * {' * '.join([uniform] * 4)})"
        expressions[key] = f"{star.shuffled(rank, count)} + 1"
    return replace(table, expressions=expressions)


WORKLOAD = Workload(
    "skewed",
    "SSB with skewed keys",
    "1% of the customers, of the suppliers and of the parts each have 32% of the facts. The "
    "frequent keys are spread over the whole range.",
    lambda lab: lab.compare(lab.contenders(star.derived("skewed", change)), star.queries(lab)),
    "10 times",
    lambda figures: lead(figures, mean=10),
)
