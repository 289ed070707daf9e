"""Keeps the databases, times the same queries in several engines, and compares their answers."""

import multiprocessing
import os
import platform
import re
import shutil
import statistics
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from driver.answers import difference
from driver.engines import ENGINES, STARBIT, ClickHouse, DuckDb, Engine, Run, Starbit, ms_since
from driver.figures import Figures

MAX_REASON_LENGTH = 200
CLICKHOUSE_SLACK = 0.0101  # Its cast to DECIMAL(10,2) cuts where the others round.


@dataclass(frozen=True)
class DataSet:
    """A database that is loaded into an engine on first use, and kept for later runs."""

    name: str
    fill: Callable[["Lab", Engine], None]
    base: "DataSet | None" = None  # What it is derived from, which the engine loads first.
    # For an engine's name: the database, and a file that exists once its load has finished.
    # By default both are in the folder of the scale.
    place: Callable[["Lab", str], tuple[Path, Path]] | None = None


@dataclass(frozen=True)
class Query:
    name: str
    texts: tuple[str, ...]  # One for each timed run.
    fully_ordered: bool = False  # Whether its ORDER BY leaves no ties.
    warm_up: tuple[str, ...] | None = None  # What runs before the clock; by default each text.


@dataclass(frozen=True)
class Contender:
    """An engine with its data and settings: one column of a table."""

    engine: str
    data: DataSet
    cold: bool = False  # Each run is the first of a new process, on an evicted database.
    in_a_row: bool = False  # Each query opens the database, and has its runs before the next.
    in_python: bool = False  # Starbit is timed like the peers, and not by starbit-bench.
    arguments: tuple[str, ...] = ()  # For starbit-bench.
    environment: tuple[tuple[str, str], ...] = ()  # For starbit-bench.
    preparation: tuple[str, ...] = ()  # Statements that a Python connection runs first.
    rewrite: Callable[[str], str] = str  # From a query's text to the one that this engine gets.


Timings = dict[tuple[Contender, Query], list[Run]]


def announce(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def read_queries(file: Path) -> dict[str, str]:
    """Each has a comment with its name before it."""
    return dict(re.findall(r"-- (\S+)\n([^;]+);", file.read_text()))


def median_ms(runs: list[Run]) -> float:
    return round(statistics.median(run.ms for run in runs), 4)


def attempt(engine: Engine, sql: str) -> Run:
    try:
        return engine.run(sql)
    except Exception as error:  # The engines' errors have no closer common base.
        return Run(error=str(error))


def run_warm(engine: Engine, contender: Contender, statements: list[str]) -> list[Run]:
    if isinstance(engine, Starbit) and not contender.in_python:
        try:
            report = engine.bench(statements, *contender.arguments, **dict(contender.environment))
        except OSError as error:
            return [Run(error=str(error))] * len(statements)
        return list(report["runs"])
    with engine:
        for statement in contender.preparation:
            engine.write(statement)
        return [attempt(engine, sql) for sql in statements]


def open_and_run(engine: Engine, sql: str) -> Run:
    __import__(engine.name)  # Loading the library is not timed, as for Starbit.
    with engine:
        start = time.perf_counter()
        _ = engine.connection
        open_ms = ms_since(start)
        run = attempt(engine, sql)
    return replace(run, ms=open_ms + run.ms)


def run_cold(engine: Engine, contender: Contender, sql: str) -> Run:
    """Times a new process, from opening a database outside the page cache to the last row."""
    for file in filter(Path.is_file, engine.path.rglob("*")):
        with file.open("rb") as stream:
            os.fdatasync(stream)  # Only clean pages can go.
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if isinstance(engine, Starbit):
        report = engine.bench([sql], *contender.arguments, **dict(contender.environment))
        run: Run = report["runs"][0]
        return replace(run, ms=report["open_ms"] + run.ms)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(open_and_run, engine, sql).result()


def find_problem(query: Query, runs: list[Run], reference: list[Run], engine: str) -> str | None:
    def quoted(reason: str) -> str:
        return f"`{reason.splitlines()[0][:MAX_REASON_LENGTH].replace('`', '')}`"

    slack = CLICKHOUSE_SLACK if engine == "chdb" else 0
    for sql, ours, theirs in zip(query.texts, runs, reference, strict=True):
        if ours.error:
            return f"fails with {quoted(ours.error)}"
        if not theirs.error and (
            found := difference(sql, ours, theirs, fully_ordered=query.fully_ordered, slack=slack)
        ):
            return f"gives {quoted(found)}"
    return None


class Lab:
    """What a workload measures with. Workloads that need the same timing share it."""

    def __init__(self, options: Namespace, peers: list[str], timings: Timings) -> None:
        self.options = options
        self.peers = peers
        self.scale: float = options.scale
        self.threads: int = options.threads
        self.seed: int = options.seed
        self.programs: Path = options.programs
        self.work_dir: Path = options.work_dir.resolve()
        self.scale_dir: Path = self.work_dir / f"scale-{self.scale:g}"
        self._timings = timings

    @property
    def runs(self) -> int:
        return int(self.options.runs)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the disk of the work directory."""
        self.work_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.work_dir) as name:
            yield Path(name)

    @contextmanager
    def scratch_pair(self) -> Iterator[tuple[Starbit, DuckDb]]:
        """An empty database of each."""
        with (
            self.scratch() as folder,
            Starbit(folder / "starbit", self.threads, self.programs) as ours,
            DuckDb(folder / "duckdb", self.threads, self.programs) as theirs,
        ):
            yield ours, theirs

    def _place(self, name: str, data: DataSet) -> tuple[Path, Path]:
        if data.place:
            return data.place(self, name)
        path = self.scale_dir / f"{name}-{data.name}".removesuffix("-ssb")
        return path, path.with_suffix(".load-seconds")

    def engine(self, name: str, data: DataSet) -> Engine:
        """The engine with that data, which is loaded now if need be."""
        path, record = self._place(name, data)
        base = self.engine(name, data.base) if data.base else None
        engine = ENGINES[name](path, self.threads, self.programs)
        if isinstance(engine, ClickHouse) and base:
            engine.path, engine.database = base.path, data.name
        if not (record.exists() and engine.path.exists()):
            announce(f"Loading {data.name} into {name}")
            record.unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            start = time.perf_counter()
            with engine:
                data.fill(self, engine)
            record.write_text(str(time.perf_counter() - start))
        return engine

    def starbit(self, data: DataSet) -> Starbit:
        return Starbit(self.engine("starbit", data).path, self.threads, self.programs)

    def forget(self, name: str) -> None:
        """Makes the engine load every data set of this scale afresh."""
        for record in self.scale_dir.glob(f"{name}*.load-seconds"):
            record.unlink()

    def contenders(self, data: DataSet, **fields: Any) -> dict[str, Contender]:  # noqa: ANN401
        """Starbit and the peers, by their labels."""
        names = [name for name in ENGINES if name in ["starbit", *self.peers]]
        return {ENGINES[name].label: Contender(name, data, **fields) for name in names}

    def repeated(self, name: str, sql: str, *, fully_ordered: bool = False) -> Query:
        return Query(name, (sql,) * self.runs, fully_ordered)

    def time(self, contender: Contender, queries: list[Query]) -> dict[str, list[Run]]:
        """The queries take turns, so none finds the processor's caches as it left them."""
        if new := [query for query in queries if (contender, query) not in self._timings]:
            engine = self.engine(contender.engine, contender.data)
            announce(f"Querying {contender.data.name} in {contender.engine}")
            for group in [[query] for query in new] if contender.in_a_row else [new]:
                turns = zip(*(query.texts for query in group), strict=True)
                timed = [contender.rewrite(sql) for turn in turns for sql in turn]
                if contender.cold:
                    runs = [run_cold(engine, contender, sql) for sql in timed]
                else:
                    firsts = (q.texts if q.warm_up is None else q.warm_up for q in group)
                    turns = zip(*firsts, strict=True)
                    first = dict.fromkeys(contender.rewrite(sql) for turn in turns for sql in turn)
                    runs = run_warm(engine, contender, [*first, *timed])[len(first) :]
                for position, query in enumerate(group):
                    self._timings[contender, query] = runs[position :: len(group)]
        return {query.name: self._timings[contender, query] for query in queries}

    def compare(self, contenders: dict[str, Contender], queries: list[Query]) -> Figures:
        """The median times of the runs whose answers agree with the first peer that has one."""
        timings = {label: self.time(contender, queries) for label, contender in contenders.items()}
        peers = [label for label, one in contenders.items() if one.engine != "starbit"]
        figures = Figures(list(contenders), ratios={f"{p} ratio": [p, STARBIT] for p in peers})
        for query in queries:
            judges = [p for p in peers if not any(run.error for run in timings[p][query.name])]
            if not judges:
                figures.notes.append(f"No peer checks the answer of {query.name}.")
            reference = timings[(judges or figures.columns)[0]][query.name]
            row = figures.rows[query.name] = {}
            for label, contender in contenders.items():
                runs = timings[label][query.name]
                if problem := find_problem(query, runs, reference, contender.engine):
                    log = figures.notes if label in peers else figures.faults
                    log.append(f"{query.name}: {label} {problem}.")
                else:
                    row[label] = median_ms(runs)
        return figures

    def compare_settings(
        self, starbit: Contender, settings: dict[str, str], queries: list[Query], judge: Contender
    ) -> Figures:
        """One process takes turns at them, as the machine's speed drifts more than they differ."""
        variants = {
            (label, query): Query(
                f"{query.name}, {label}", tuple(f"{sql} SETTINGS {setting}" for sql in query.texts)
            )
            for label, setting in settings.items()
            for query in queries
        }
        timings = self.time(starbit, list(variants.values()))
        references = self.time(judge, queries)
        figures = Figures(list(settings))
        for (label, query), variant in variants.items():
            runs, row = timings[variant.name], figures.rows.setdefault(query.name, {})
            if problem := find_problem(query, runs, references[query.name], starbit.engine):
                figures.faults.append(f"{query.name}: {label} {problem}.")
            else:
                row[label] = median_ms(runs)
        return figures


def describe_run(lab: Lab) -> dict[str, str]:
    cpu = Path("/proc/cpuinfo").read_text()
    model = next(iter(re.findall(r"model name\s*: (.*)", cpu)), platform.machine())
    simd = "AVX-512" if "avx512bw" in cpu else "AVX2" if "avx2" in cpu else "no AVX2"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = []
    for name in ["starbit", *lab.peers]:
        with lab.scratch() as folder, ENGINES[name](folder, 1, lab.programs) as engine:
            versions.append(f"{engine.label} {engine.version()}")
    return {
        "date": datetime.now(UTC).date().isoformat(),
        "machine": f"{model} ({simd}), {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB",
        "versions": ", ".join(versions),
        "scale": f"{lab.scale:g}",
        "threads": str(lab.threads),
        "seed": str(lab.seed),
    }
