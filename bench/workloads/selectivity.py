from dataclasses import replace

from driver import star
from driver.engines import STARBIT
from driver.figures import Figures
from driver.lab import Contender, Lab
from driver.workload import NOT_COMPARED, Verdict, Workload

SHARES = (0.00001, 0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 0.6, 1)
FORCED = ("join_index", "key_index", "key_scan", "hash")
NESTED_LOOP = "nested_loop"


def band_sizes(parts: int) -> list[int]:
    """How many parts have a band of at most 0, at most 1, and so on."""
    return sorted({max(1, round(share * parts)) for share in SHARES})


def select_bands(parts: int) -> str:
    """The rows of `band`, a dimension with one attribute that can keep any share of the facts."""
    cases = " ".join(
        f"WHEN {star.shuffled('p_partkey', parts)} < {size} THEN {band}"
        for band, size in enumerate(band_sizes(parts))
    )
    return f"SELECT p_partkey AS b_partkey, CASE {cases} END AS b_band FROM part"


def add_bands(lab: Lab) -> str:
    return f"""{star.DROP_INDEXES}
        CREATE TABLE band (b_partkey INTEGER PRIMARY KEY, b_band INTEGER);
        INSERT INTO band {select_bands(star.row_count(lab, "part"))};
        CREATE INDEX lineorder_by_partkey ON lineorder (lo_partkey);
        CREATE JOIN INDEX lineorder_by_band ON lineorder (band.b_band)
          FROM lineorder JOIN band ON lo_partkey = b_partkey"""


def measure(lab: Lab) -> Figures:
    parts = star.row_count(lab, "part")
    sql = "SELECT COUNT(*), SUM(lo_revenue) FROM lineorder JOIN band ON lo_partkey = b_partkey"
    queries = [
        lab.repeated(f"{100 * size / parts:.3g}%", f"{sql} WHERE b_band <= {band}")
        for band, size in enumerate(band_sizes(parts))
    ]
    create_band = f"CREATE TEMPORARY TABLE band AS {select_bands(parts)}"
    peers = lab.contenders(star.STANDARD, preparation=(create_band,))
    del peers[STARBIT]
    auto = Contender("starbit", star.altered("bands", add_bands))
    strategies = {STARBIT: "auto"} | {strategy: strategy for strategy in FORCED}
    settings = {label: f"join_strategy = '{strategy}'" for label, strategy in strategies.items()}
    ours = lab.compare_settings(auto, settings, queries, judge=next(iter(peers.values()), auto))

    loop = replace(auto, arguments=(f"--set=join_strategy={NESTED_LOOP}",))
    fewest = replace(queries[0], texts=queries[0].texts[:1])
    looped = lab.compare({NESTED_LOOP: loop, **peers}, [fewest])

    figures = lab.compare(peers or {STARBIT: auto}, queries)
    figures.columns = [*settings, NESTED_LOOP, *peers]
    figures.faults += ours.faults + looped.faults
    for name, row in figures.rows.items():
        figures.rows[name] = looped.rows.get(name, {}) | row | ours.rows[name]
    return figures


def check(figures: Figures) -> Verdict:
    ratios = figures.lead([*FORCED, NESTED_LOOP])
    if not ratios:
        return NOT_COMPARED
    worst = min(ratios, key=lambda name: ratios[name])
    return Verdict(f"at most {1 / ratios[worst]:.2f} times ({worst})", ratios[worst] * 1.25 >= 1)


WORKLOAD = Workload(
    "selectivity",
    "One filter, from few facts to all",
    "A count and a sum of the facts whose part passes one filter. Starbit has a join index on the "
    "attribute and an index on the key; its first column is `auto`, and the next force a strategy, "
    "in turns in one process. `nested_loop` runs once, and only for the fewest. The peers hold the "
    "dimension in a temporary table.",
    measure,
    "`auto` within 1.25 times the best forced strategy",
    check,
)
