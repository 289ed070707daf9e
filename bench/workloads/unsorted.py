from dataclasses import replace

from driver import star
from driver.lab import Lab
from driver.workload import Workload, lead


def change(_: Lab, table: star.Table) -> star.Table:
    return replace(table, sort_key="lo_orderkey") if table.name == star.FACTS else table


WORKLOAD = Workload(
    "unsorted",
    "SSB not sorted by date",
    "The facts are sorted by order key, so every block holds all dates.",
    lambda lab: lab.compare(lab.contenders(star.derived("unsorted", change)), star.queries(lab)),
    "10 times",
    lambda figures: lead(figures, mean=10),
)
