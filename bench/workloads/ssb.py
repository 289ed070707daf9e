from driver import star
from driver.workload import Workload, lead

WORKLOAD = Workload(
    "ssb",
    "Star Schema Benchmark",
    "The 13 queries, with Starbit's 11 join indexes. Each run of a query has constants of its own, "
    "drawn from the seed: the filters move, and keep their width. The warm-up has met them all.",
    lambda lab: lab.compare(lab.contenders(star.STANDARD), star.queries(lab)),
    "25 times; no query under 3",
    lambda figures: lead(figures, mean=25, least=3),
)
