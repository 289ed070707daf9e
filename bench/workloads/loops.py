from dataclasses import replace

from driver.engines import DUCKDB
from driver.figures import Figures
from driver.lab import DataSet, Lab, Query
from driver.workload import Workload

# What to select, and the condition on the pairs.
LOOPS = [
    ("count(*)", "(a.number + b.number) % 7 = 0"),
    ("count(*)", "a.number + b.number < 20000 OR a.number = b.number"),
    ("sum(a.number * b.number)", "(a.number + b.number) % 7 = 0"),
    ("count(*)", "greatest(a.number, b.number) % 7 = 0"),
]
CROSS = "SELECT count(*) FROM numbers(1000000) a CROSS JOIN numbers(1000000) b"
NUMBERS = "CREATE TEMPORARY MACRO numbers(n) AS TABLE SELECT range AS number FROM range(n)"
EMPTY = DataSet("empty", lambda _, engine: engine.prepare("SELECT 1"))


def measure(lab: Lab) -> Figures:
    rows = lab.options.loop_rows
    tables = f"numbers({rows}) a, numbers({rows}) b"
    queries = [
        Query(
            f"{selected} WHERE {condition}".replace(".number", ""),
            (f"SELECT {selected} FROM {tables} WHERE {condition}",) * lab.runs,
            warm_up=(),
        )
        for selected, condition in LOOPS
    ]
    contenders = lab.contenders(EMPTY)
    if DUCKDB in contenders:
        contenders[DUCKDB] = replace(contenders[DUCKDB], preparation=(NUMBERS,))
    figures = lab.compare(contenders, queries)
    [cross] = lab.starbit(EMPTY).bench([CROSS])["runs"]
    figures.details = {"pairs": rows**2, "Starbit's count of a cross join, ms": cross.ms}
    if cross.answer != [[str(10**12)]]:
        figures.faults.append(f"The cross join gives {cross.error or cross.answer}.")
    return figures


WORKLOAD = Workload(
    "loops",
    "Nested loops",
    "Each query tests every pair of two ranges of numbers, with no warm-up.",
    measure,
    options={"runs": 3, "loop_rows": 30_000},
)
