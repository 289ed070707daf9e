import random

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab, Query
from driver.workload import Workload, lead

SLOWEST = "Starbit, slowest run"
MAX_DRAWS = 200

CONTENDERS = {
    STARBIT: Contender("starbit", star.STANDARD, in_python=True),
    DUCKDB: Contender("duckdb", star.STANDARD),
}


def queries(lab: Lab) -> list[Query]:
    """A text comes again only when its query has no other: Q3.1 has ten, with the standard one."""
    regions, rng = star.nations(lab), random.Random(lab.seed)
    result = []
    for name, standard in star.QUERIES.items():
        texts = [standard]
        for _ in range(lab.runs):
            draws = (star.with_new_constants(standard, regions, rng) for _ in range(MAX_DRAWS))
            unmet = next((sql for sql in draws if sql not in texts), None)
            texts.append(unmet or star.with_new_constants(standard, regions, rng))
        result.append(Query(name, tuple(texts[1:]), warm_up=(standard,)))
    return result


def compare(lab: Lab, contenders: dict[str, Contender]) -> Figures:
    drawn = queries(lab)
    figures = lab.compare(contenders, drawn)
    figures.columns.insert(1, SLOWEST)
    for name, runs in lab.time(contenders[STARBIT], drawn).items():
        if STARBIT in figures.rows[name]:
            figures.rows[name][SLOWEST] = round(max(run.ms for run in runs), 4)
    return figures


WORKLOAD = Workload(
    "fresh",
    "SSB with constants not met before",
    "Each engine opens its database and runs the 13 queries once with their standard constants. "
    "Then they take turns, and each round draws constants that the query has not had, from the "
    "seed and of the same width. Single values, such as one of the five regions, do come again. "
    "Both engines are timed in Python, round `execute(sql).fetchall()`.",
    lambda lab: compare(lab, CONTENDERS),
    check=lambda figures: lead(figures, mean=None, peer=DUCKDB),
    peers=("duckdb",),
    packages=("starbit",),
    options={"runs": 9},
)
