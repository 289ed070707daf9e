from driver import star
from driver.lab import Lab, Query
from driver.workload import Workload, lead

GROUPS = "d_year; c_region; c_mktsegment; p_brand1; d_year, s_nation; c_nation, p_category"


def queries(lab: Lab) -> list[Query]:
    return [star.unfiltered_query(lab, group, "SUM(lo_revenue)") for group in GROUPS.split("; ")]


WORKLOAD = Workload(
    "grouped",
    "No filter, grouped by attributes",
    "The revenue of all facts, by these dimension attributes.",
    lambda lab: lab.compare(lab.contenders(star.STANDARD), queries(lab)),
    "3 times",
    lambda figures: lead(figures, mean=3),
)
