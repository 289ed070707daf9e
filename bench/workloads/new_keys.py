import itertools
import resource
import statistics
from pathlib import Path

from driver.answers import difference
from driver.engines import Starbit
from driver.figures import Figures
from driver.lab import Lab, median_ms
from driver.workload import Workload

KEYS = {
    "sparse": ("BIGINT", "{} * 2654435761 % 1000000000039 * 1000003"),
    "text": ("VARCHAR", "'cust-' || {} * 2654435761 % 1000000000039"),
}
QUERIES = {
    "filter by a join index": "SELECT sum(v) FROM f JOIN d ON k = id WHERE class = 'c7'",
    "filter without one": "SELECT sum(v) FROM f JOIN d ON k = id WHERE size < 10",
    "group by an attribute": "SELECT class, sum(v) FROM f JOIN d ON k = id GROUP BY class",
    "names of a few rows": "SELECT v, name FROM f LEFT JOIN d ON k = id WHERE v % 10 = 0 LIMIT 9",
}
COLUMNS = ["usual, ms", "after an insert: median", "99th percentile", "most"]


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def measure_keys(lab: Lab, engine: Starbit, kind: str, figures: Figures) -> None:
    rows, rounds = lab.options.rows, max(lab.options.rounds, len(QUERIES))
    key_type, key = KEYS[kind]
    add = f"INSERT INTO d SELECT {key.format('n')}, 'c' || n % 200, n % 1000, 'name ' || n FROM"
    # Some facts wait for each of the new rows.
    engine.prepare(f"""
        CREATE TABLE d (id {key_type} PRIMARY KEY, class VARCHAR, size INT, name VARCHAR);
        {add} range({rows}) t(n);
        CREATE TABLE f AS SELECT range AS v, {key.format("n")} AS k FROM (
          SELECT range, CASE WHEN range % 1000 = 999 THEN {rows} + range // 1000 % {rounds}
                        ELSE range * 7919 % {rows} END AS n FROM range(2000000));
        CREATE JOIN INDEX by_class ON f (d.class) FROM f JOIN d ON k = id""")
    usual = {name: median_ms([engine.run(sql) for _ in range(11)]) for name, sql in QUERIES.items()}
    after: dict[str, list[float]] = {name: [] for name in QUERIES}
    for number, name in zip(range(1, rounds + 1), itertools.cycle(QUERIES)):
        engine.write(f"{add} (SELECT {rows + number - 1}::BIGINT AS n)")
        after[name].append(engine.run(QUERIES[name]).ms)
        if number in (len(QUERIES), rounds // 10, rounds // 2, rounds):
            figures.details[f"resident with {kind} keys after {number} rounds, MB"] = resident_mb()
    for name, sql in QUERIES.items():
        by_hash = engine.run(f"{sql} SETTINGS join_strategy = 'hash'")
        if "LIMIT" not in sql and (found := difference(sql, engine.run(sql), by_hash)):
            figures.faults.append(f"{kind} keys, {name}: {found} by a hash join.")
        times = sorted(after[name])
        row = [usual[name], statistics.median(times), times[len(times) * 99 // 100], times[-1]]
        figures.rows[f"{kind} keys, {name}"] = dict(zip(COLUMNS, row, strict=True))


def measure(lab: Lab) -> Figures:
    if unknown := [kind for kind in lab.options.keys if kind not in KEYS]:
        raise OSError(f"there are no {unknown[0]} keys; choose from {', '.join(KEYS)}")
    figures = Figures(COLUMNS, unit="")
    for kind in lab.options.keys:
        with lab.scratch() as folder, Starbit(folder, lab.threads, lab.programs) as engine:
            measure_keys(lab, engine, kind, figures)
    return figures


WORKLOAD = Workload(
    "new-keys",
    "One new row in a large dimension",
    "Each round inserts one dimension row and then times one query. The last answers are compared "
    "with a hash join's. Resident memory is the driver's own, so run this workload alone.",
    measure,
    peers=(),
    packages=("starbit",),
    options={"rows": 10_000_000, "rounds": 1000, "keys": list(KEYS)},
)
