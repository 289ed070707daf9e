"""Times the same queries in several engines, and compares their answers."""

import os
import platform
import re
import statistics
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from engines import ENGINES
from star.answers import same_answer, same_rows
from star.queries import Query, ssb_queries
from star.results import PEER_LABELS, STARBIT, Figures
from star.stores import STANDARD, Stores, announce
from star.timing import Contender, Failure, Run, run_cold, run_warm

MAX_REASON_LENGTH = 100
CLICKHOUSE_SLACK = 0.0101  # Its cast to DECIMAL(10,2) cuts where the others round.

Series = list[Run] | Failure  # The runs of one query in one engine.


def describe_machine() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    model = next(iter(re.findall(r"model name\s*: (.*)", cpu)), platform.machine())
    simd = "AVX-512" if "avx512bw" in cpu else "AVX2" if "avx2" in cpu else "no AVX2"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model} ({simd}), {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"


def as_series(outcomes: list[Run | Failure]) -> Series:
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    return failures[0] if failures else [run for run in outcomes if isinstance(run, Run)]


def median_ms(runs: list[Run]) -> float:
    return round(statistics.median(run.milliseconds for run in runs), 4)


def find_problem(query: Query, series: Series, reference: Series, engine: str) -> str | None:
    if isinstance(series, Failure):
        return f"fails with `{series.reason.splitlines()[0][:MAX_REASON_LENGTH].replace('`', '')}`"
    if isinstance(reference, Failure):
        return None
    pairs = zip(series, reference, strict=True)
    slack = CLICKHOUSE_SLACK if engine == "chdb" else 0
    if query.fully_ordered:
        agree = all(same_rows(a.answer, b.answer, slack) for a, b in pairs)
    else:
        agree = all(same_answer(a.answer, b.answer, query.ordered_by, slack) for a, b in pairs)
    return None if agree else "gives another answer"


class Lab:
    """One run of the benchmark. Workloads that need the same timing share it."""

    def __init__(self, stores: Stores, peers: list[str], seed: int) -> None:
        self.stores = stores
        self.setup = stores.setup
        self.peers = peers
        self.seed = seed
        self._timings: dict[tuple[Contender, Query], Series] = {}

    @cached_property
    def ssb_queries(self) -> list[Query]:
        regions = self.stores.look_up("SELECT DISTINCT c_nation, c_region FROM customer")
        return ssb_queries({row[0]: row[1] for row in regions}, self.seed, self.setup.runs)

    @cached_property
    def conditions(self) -> dict[str, str]:
        versions = []
        for name in ["starbit", *self.peers]:
            with (
                tempfile.TemporaryDirectory() as folder,
                closing(ENGINES[name](self.setup, Path(folder))) as engine,
            ):
                versions.append(f"{PEER_LABELS.get(name, STARBIT)} {engine.version()}")
        return {
            "date": datetime.now(UTC).date().isoformat(),
            "machine": describe_machine(),
            "versions": ", ".join(versions),
            "scale": f"{self.setup.scale:g}",
            "threads": str(self.setup.threads),
            "runs": str(self.setup.runs),
            "seed": str(self.seed),
        }

    def contenders(self, data: str = STANDARD) -> dict[str, Contender]:
        """Starbit and the peers, by their labels."""
        return {
            PEER_LABELS.get(engine, STARBIT): Contender(engine, self.setup.threads, data)
            for engine in ["starbit", *self.peers]
        }

    def against_duckdb(self, data: str) -> dict[str, Contender]:
        """For SQL that only Starbit and DuckDB are given."""
        engines = {STARBIT: "starbit", PEER_LABELS["duckdb"]: "duckdb"}
        return {label: Contender(name, self.setup.threads, data) for label, name in engines.items()}

    def time(self, contender: Contender, queries: list[Query]) -> dict[str, Series]:
        """The queries take turns, so none finds the processor's caches as it left them."""
        new = [query for query in queries if (contender, query) not in self._timings]
        if new:
            directory = self.stores.directory(contender.engine, contender.data)
            announce(" ".join(["Querying", contender.data, "in", contender.engine]))
            rounds = zip(*(query.texts for query in new), strict=True)
            statements = [sql for texts in rounds for sql in texts]
            if contender.cold:
                outcomes = [run_cold(self.setup, directory, contender, sql) for sql in statements]
            else:
                outcomes = run_warm(self.setup, directory, contender, statements)
            for position, query in enumerate(new):
                self._timings[contender, query] = as_series(outcomes[position :: len(new)])
        return {query.name: self._timings[contender, query] for query in queries}

    def compare(self, contenders: dict[str, Contender], queries: list[Query]) -> Figures:
        """The median times of the runs whose answers agree with the first peer that has one."""
        timings = {label: self.time(contender, queries) for label, contender in contenders.items()}
        figures = Figures(list(contenders))
        figures.ratios = {f"{peer} ratio": [peer, STARBIT] for peer in figures.peers}
        for query in queries:
            judges = [peer for peer in figures.peers if isinstance(timings[peer][query.name], list)]
            if not judges:
                figures.notes.append(f"No peer checks the answer of {query.name}.")
            reference = timings[(judges or figures.columns)[0]][query.name]
            row = figures.rows[query.name] = {}
            for label, contender in contenders.items():
                series = timings[label][query.name]
                if problem := find_problem(query, series, reference, contender.engine):
                    log = figures.faults if contender.engine == "starbit" else figures.notes
                    log.append(f"{query.name}: {label} {problem}.")
                elif isinstance(series, list):
                    row[label] = median_ms(series)
        return figures

    def compare_settings(
        self, starbit: Contender, settings: dict[str, str], queries: list[Query], judge: Contender
    ) -> Figures:
        """One process takes turns at them, as the machine's speed drifts more than they differ."""
        variants = {
            (label, query.name): replace(
                query,
                name=f"{query.name}, {label}",
                texts=tuple(f"{sql} SETTINGS {setting}" for sql in query.texts),
            )
            for label, setting in settings.items()
            for query in queries
        }
        timings = self.time(starbit, list(variants.values()))
        references = self.time(judge, queries)
        figures = Figures(list(settings))
        for (label, name), query in variants.items():
            series, row = timings[query.name], figures.rows.setdefault(name, {})
            if problem := find_problem(query, series, references[name], starbit.engine):
                figures.faults.append(f"{name}: {label} {problem}.")
            elif isinstance(series, list):
                row[label] = median_ms(series)
        return figures
