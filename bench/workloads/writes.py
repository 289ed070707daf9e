import os
import random
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import fmean, geometric_mean, median

from driver import star
from driver.answers import difference
from driver.engines import (
    DUCKDB,
    STARBIT,
    DuckDb,
    Starbit,
    copy_database,
    measure_process,
    ms_since,
    sql_string,
)
from driver.figures import Figures
from driver.lab import Lab, announce, median_ms
from driver.workload import Workload

BATCH_ROWS, STAGED_BATCHES = 10_000, 50
USUAL = "Starbit, usual"


@dataclass(frozen=True)
class Pair:
    """Copies of the same data in both engines, and the table that a task adds its rows to."""

    lab: Lab
    ours: Starbit
    theirs: DuckDb
    figures: Figures

    def report(self, name: str, ours: float, other: float, column: str = DUCKDB) -> None:
        self.figures.rows[name] = {STARBIT: ours, column: other}

    def write_both(self, statements: list[str]) -> tuple[float, float]:
        """The medians. DuckDB goes first, so that Starbit's background work does not slow it."""
        theirs = median(map(self.theirs.write, statements))
        return median(map(self.ours.write, statements)), theirs

    def query_times(self) -> list[float]:
        """Starbit's median for each query, after a run to warm up."""
        runs = range(self.lab.runs + 1)
        return [median_ms([self.ours.run(sql) for _ in runs][1:]) for sql in star.QUERIES.values()]

    def stage(self, table: star.Table, lines: list[str]) -> Path:
        """Makes a .tbl file, and a table of its rows in both engines."""
        file = self.ours.path.with_name(f"{table.name}.tbl")
        file.write_text("".join(lines))
        self.ours.write(f"CREATE TABLE {table.name} ({table.declared()})")
        self.ours.load_file(table.name, file)
        self.theirs.prepare(f"CREATE TABLE {table.name} AS {table.read_in_duckdb(file)}")
        return file

    def compare_answers(self, task: str) -> None:
        for name, sql in star.QUERIES.items():
            if found := difference(sql, self.ours.run(sql), self.theirs.run(sql)):
                self.figures.faults.append(f"{name} after {task}: Starbit gives {found}.")


def customer_moves(pair: Pair, count: int) -> list[str]:
    """Statements that each move 100 random customers to a random city."""
    customers, rng = star.row_count(pair.lab, "customer"), random.Random(1)
    places = pair.theirs.run("SELECT DISTINCT c_city, c_nation, c_region FROM customer ORDER BY 1")
    statements = []
    for _ in range(count):
        city, nation, region = map(sql_string, rng.choice(places.answer))
        keys = rng.sample(range(1, customers + 1), min(100, customers))
        statements.append(
            f"UPDATE customer SET c_city = {city}, c_nation = {nation}, c_region = {region} "
            f"WHERE c_custkey IN ({', '.join(map(str, keys))})"
        )
    return statements


def update(pair: Pair) -> None:
    pair.report("update of 100 customers, ms", *pair.write_both(customer_moves(pair, 41)))


def pending(pair: Pair) -> None:
    first, *moves = customer_moves(pair, 101)

    def first_query() -> float:
        return median_ms([pair.ours.bench([star.QUERIES["Q3.2"]])["runs"][0] for _ in range(5)])

    usual, usual_first = pair.query_times(), first_query()
    pair.write_both([first])
    after, mean = pair.query_times(), geometric_mean(usual)
    pair.report("queries with one update pending, ms", geometric_mean(after), mean, USUAL)
    worst = max(zip(after, usual, strict=True), key=lambda times: times[0] / times[1])
    pair.report("the query that it slows most, ms", *worst, USUAL)
    pair.report("Q3.2 as the first query of a process, ms", first_query(), usual_first, USUAL)

    def keep_moving() -> None:
        command = [str(pair.ours.programs / "starbit"), "sql", str(pair.ours.path)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, text=True
        ) as shell:
            start = time.perf_counter()
            for i, sql in enumerate([f"SET threads = {pair.lab.threads}", *moves]):
                time.sleep(max(0, start + i / 10 - time.perf_counter()))
                print(f"{sql};", file=shell.stdin, flush=True)

    writer = threading.Thread(target=keep_moving)
    writer.start()
    rounds = []
    while writer.is_alive():
        rounds.append([pair.ours.run(sql).ms for sql in star.QUERIES.values()])
    for label, summary in (("medians", median), ("means", fmean)):
        busy = geometric_mean(summary(times) for times in zip(*rounds, strict=True))
        pair.report(f"queries during ten updates a second, of {label}, ms", busy, mean, USUAL)
    pair.theirs.write(";".join(moves))


def overwrite(pair: Pair) -> None:
    part, rng = star.TABLES["part"], random.Random(1)
    lines = star.tbl_file(pair.lab, "part").read_text().splitlines(keepends=True)
    changed = lines.copy()
    for i in rng.sample(range(len(lines)), len(lines) // 100):
        fields = lines[i].split("|")
        fields[2:5] = rng.choice(lines).split("|")[2:5]  # The three indexed attributes.
        changed[i] = "|".join(fields)
    versions = {"changed": changed, "original": lines}
    files = [pair.stage(replace(part, name=name), text) for name, text in versions.items()] * 3

    create, selects = "CREATE OR REPLACE TABLE part AS", [f"SELECT * FROM {f.stem}" for f in files]
    theirs = median(pair.theirs.write(f"{create} {select}") for select in selects)
    ours = median(pair.ours.write(f"INSERT OVERWRITE part {select}") for select in selects)
    pair.report("overwrite of part from a table, 1% changed, ms", ours, theirs)
    theirs = median(pair.theirs.write(f"{create} {part.read_in_duckdb(f)}") for f in files[:-1])
    loads = [pair.ours.load_command("part", file, "--overwrite") for file in files[:-1]]
    ours = median(measure_process(load)[0] for load in loads)
    pair.report("overwrite of part from a file, by a new process, ms", ours, theirs)


def fact_appends(pair: Pair, count: int) -> list[str]:
    """The file of facts is in the order of their keys, so any run of it has random dates."""
    facts = star.TABLES[star.FACTS]
    with star.tbl_file(pair.lab, star.FACTS).open() as file:
        first = islice(file, BATCH_ROWS * STAGED_BATCHES)
        lines = [f"{i // BATCH_ROWS}|{line}" for i, line in enumerate(first)]
    pair.stage(replace(facts, name="staged", columns={"batch": "INTEGER"} | facts.columns), lines)
    batches, select = max(1, len(lines) // BATCH_ROWS), facts.select_from("staged")
    return [f"INSERT INTO lineorder {select} WHERE batch = {i % batches}" for i in range(count)]


def append(pair: Pair) -> None:
    pair.report("append of 10,000 facts, ms", *pair.write_both(fact_appends(pair, 41)))


def stream(pair: Pair) -> None:
    statements = fact_appends(pair, pair.lab.options.appends)
    theirs = [pair.theirs.write(sql) for sql in statements]
    start = time.perf_counter()
    with pair.ours:  # Closing it waits for its merges.
        ours = [pair.ours.write(sql) for sql in statements]
    name = f"{len(statements)} appends, merges included, s"
    pair.report(name, ms_since(start) / 1000, sum(theirs) / 1000)
    pair.report("the median append, ms", median(ours), median(theirs))
    pair.report("the slowest append, ms", max(ours), max(theirs))

    def parts_and_time() -> tuple[int, float]:
        parts = pair.ours.run("SELECT parts FROM system.tables WHERE name = 'lineorder'")
        return int(parts.answer[0][0]), geometric_mean(pair.query_times())

    parts, streamed = parts_and_time()
    pair.compare_answers("the appends")
    pair.ours.write("OPTIMIZE TABLE lineorder")
    merged_parts, merged = parts_and_time()
    pair.report("queries after the appends, ms", streamed, merged, USUAL)
    pair.report("parts after the appends", parts, merged_parts, USUAL)


TASKS: dict[str, Callable[[Pair], None]] = {
    task.__name__: task for task in (update, pending, overwrite, append, stream)
}


def measure(lab: Lab) -> Figures:
    if unknown := [task for task in lab.options.tasks if task not in TASKS]:
        raise OSError(f"there is no task {unknown[0]}; choose from {', '.join(TASKS)}")
    figures = Figures.against_duckdb(USUAL)
    figures.ratios["over usual"] = [STARBIT, USUAL]
    for task in lab.options.tasks:
        with lab.scratch_pair() as (ours, theirs):
            for engine in (ours, theirs):
                copy_database(lab.engine(engine.name, star.STANDARD).path, engine.path)
            os.sync()
            announce(f"Running {task}")
            pair = Pair(lab, ours, theirs, figures)
            TASKS[task](pair)
            pair.compare_answers(task)
    return figures


WORKLOAD = Workload(
    "writes",
    "Writes to SSB",
    "Both engines sync every commit, get the same statements, and must give the same answers "
    "afterwards. Each task starts from a copy of the database of `ssb`. The queries' time is the "
    "geometric mean of the 13. Usual is before the updates, or after an `OPTIMIZE` of the appends.",
    measure,
    peers=("duckdb",),
    packages=("starbit",),
    options={"runs": 15, "tasks": list(TASKS), "appends": 2000},
)
