"""Runs a list of statements in one engine, warm or as the first work of a new process."""

import json
import multiprocessing
import os
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engines import PEERS, Peer, Rows, Setup
from star.stores import STANDARD
from star.variants import VARIANTS


@dataclass(frozen=True)
class Contender:
    """An engine with its data and settings."""

    engine: str
    threads: int
    data: str = STANDARD
    cold: bool = False
    arguments: tuple[str, ...] = ()  # For starbit-bench.
    environment: tuple[tuple[str, str], ...] = ()  # For starbit-bench.
    preparation: tuple[str, ...] = ()  # Statements that a peer runs first.


@dataclass(frozen=True)
class Run:
    milliseconds: float
    answer: Rows


@dataclass(frozen=True)
class Failure:
    reason: str


def run_starbit_bench(
    setup: Setup, directory: Path, contender: Contender, statements: list[str]
) -> dict[str, Any]:
    """Runs each statement once, in one new process, and returns its report."""
    command: list[str | Path] = [setup.programs / "starbit-bench", "run", directory, "-"]
    command += ["--warmup=0", "--runs=1", "--json", "--answers", f"--threads={contender.threads}"]
    process = subprocess.run(
        [*command, *contender.arguments],
        input="\n;\n".join(statements),
        env={**os.environ, **dict(contender.environment)},
        stdout=subprocess.PIPE,
        text=True,
        check=False,  # If only some queries fail, the report says which.
    )
    if not process.stdout:
        process.check_returncode()
    report: dict[str, Any] = json.loads(process.stdout)
    return report


def starbit_outcome(query: dict[str, Any], extra_ms: float = 0) -> Run | Failure:
    if "error" in query:
        return Failure(query["error"])
    return Run(query["p50_ms"] + extra_ms, query["answer"])


def open_peer(setup: Setup, directory: Path, contender: Contender) -> Peer:
    peer = PEERS[contender.engine](replace(setup, threads=contender.threads), directory)
    if contender.engine == "chdb" and contender.data in VARIANTS:
        peer.execute(f"USE `{contender.data}`")
    for statement in contender.preparation:
        peer.execute(statement)
    return peer


def milliseconds_since(start: float) -> float:
    return 1000 * (time.perf_counter() - start)


def run_warm(
    setup: Setup, directory: Path, contender: Contender, statements: list[str]
) -> list[Run | Failure]:
    """Runs each distinct statement once to warm up, and then all of them on the clock."""
    distinct = list(dict.fromkeys(statements))
    if contender.engine == "starbit":
        report = run_starbit_bench(setup, directory, contender, distinct + statements)
        return [starbit_outcome(query) for query in report["queries"][len(distinct) :]]

    answers: dict[str, Rows] = {}
    with closing(open_peer(setup, directory, contender)) as peer:

        def attempt(sql: str) -> Run | Failure:
            start = time.perf_counter()
            try:
                if sql in answers:
                    peer.execute(sql)
                else:
                    answers[sql] = peer.answer(sql)
            except Exception as error:  # The peers' errors have no closer common base.
                return Failure(str(error))
            return Run(milliseconds_since(start), answers[sql])

        failures = {sql: first for sql in distinct if isinstance(first := attempt(sql), Failure)}
        return [failures.get(sql) or attempt(sql) for sql in statements]


def evict(directory: Path) -> None:
    """Drops the files from the operating system's page cache."""
    for file in directory.rglob("*"):
        if file.is_file():
            with file.open("rb") as stream:
                os.fdatasync(stream)  # Only clean pages can go.
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def open_peer_and_run(setup: Setup, directory: Path, contender: Contender, sql: str) -> Run:
    __import__(contender.engine)  # Loading the library is not timed, as for Starbit.
    start = time.perf_counter()
    with closing(open_peer(setup, directory, contender)) as peer:
        answer = peer.answer(sql)
        return Run(milliseconds_since(start), answer)


def run_cold(setup: Setup, directory: Path, contender: Contender, sql: str) -> Run | Failure:
    """Times a new process, from opening the evicted database to the last row."""
    evict(directory)
    if contender.engine == "starbit":
        report = run_starbit_bench(setup, directory, contender, [sql])
        return starbit_outcome(report["queries"][0], extra_ms=report["open_ms"])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(open_peer_and_run, setup, directory, contender, sql).result()
