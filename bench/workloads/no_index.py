from driver import star
from driver.engines import STARBIT
from driver.lab import Contender
from driver.workload import Workload, lead

OURS = {STARBIT: Contender("starbit", star.NO_INDEX)}

WORKLOAD = Workload(
    "no-index",
    "SSB without indexes",
    "The queries of `ssb` after Starbit's indexes are dropped. Its primary keys stay.",
    lambda lab: lab.compare(lab.contenders(star.STANDARD) | OURS, star.queries(lab)),
    "4 times",
    lambda figures: lead(figures, mean=4),
)
