from dataclasses import replace

from driver import star
from driver.engines import DUCKDB, STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab
from driver.workload import Verdict, Workload, lead

ATTRIBUTES = ("c_region", "c_city", "s_nation", "s_city", "p_mfgr", "p_brand1", "d_year")
PENDING = "Starbit, change pending"

# One row of each dimension takes attributes that other rows have.
CHANGES = (
    "UPDATE customer SET c_region = 'ASIA', c_city = 'JAPAN    1' WHERE c_custkey ="
    " (SELECT min(c_custkey) FROM customer WHERE c_region <> 'ASIA' AND c_custkey % 3 <> 0)",
    "UPDATE supplier SET s_nation = 'JAPAN', s_city = 'JAPAN    1' WHERE s_suppkey ="
    " (SELECT min(s_suppkey) FROM supplier WHERE s_nation <> 'JAPAN')",
    "UPDATE part SET p_mfgr = 'MFGR#1', p_brand1 = 'MFGR#111' WHERE p_partkey ="
    " (SELECT min(p_partkey) FROM part WHERE p_mfgr <> 'MFGR#1')",
    "UPDATE dates SET d_year = 1993 WHERE d_datekey = 19940101",
)


def measure(lab: Lab) -> Figures:
    queries = [star.unfiltered_query(lab, attribute, "COUNT(*)") for attribute in ATTRIBUTES]
    contenders = lab.contenders(star.STANDARD)
    figures = lab.compare(contenders, queries)

    changed = {PENDING: Contender("starbit", star.altered("changed", ";".join(CHANGES)))}
    if DUCKDB in contenders:  # It changes temporary copies, which hide the tables.
        copies = [f"CREATE TEMPORARY TABLE {t} AS FROM {t}" for t in star.FOREIGN_KEYS.values()]
        changed[DUCKDB] = replace(contenders[DUCKDB], preparation=(*copies, *CHANGES))
    pending = lab.compare(changed, queries)
    figures.columns.insert(1, PENDING)
    figures.ratios["pending ratio"] = [PENDING, STARBIT]
    figures.faults += pending.faults
    for name, row in pending.rows.items():
        if PENDING in row:
            figures.rows[name][PENDING] = row[PENDING]
    return figures


def check(figures: Figures) -> Verdict:
    verdict = lead(figures, mean=50)
    if not (ratios := figures.ratio(PENDING, STARBIT)):
        return Verdict(verdict.measured, None)
    worst = max(ratios.values())
    text = f"{verdict.measured}; with a change at most {worst:.1f} times as long"
    return Verdict(text, worst <= 5 and verdict.met)


WORKLOAD = Workload(
    "counts",
    "Counts per attribute value",
    "The number of facts for each value of an indexed attribute, as in a dashboard's slicer. The "
    "second column is for a copy in which one row of each dimension has been updated, and no index "
    "rebuilt.",
    measure,
    "50 times; at most 5 times as long with a change pending",
    check,
)
