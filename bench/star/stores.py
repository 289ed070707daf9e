"""Loads each data set into each engine on first use, and keeps it for later runs."""

import shutil
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engines import ENGINES, ClickHouse, DuckDb, Engine, Rows, Setup, Starbit
from star import loading
from star.variants import FOREIGN_KEYS, VARIANTS

STANDARD = "ssb"
NO_INDEX = "no-index"  # For Starbit only, as are the next two.
BANDS = "bands"
CHANGED = "changed"
FLIGHTS = "flights"
RETAIL = "retail"  # Not for chDB, nor is the next.
PITFALLS = "pitfalls"


def announce(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def generate(setup: Setup) -> None:
    """Writes the .tbl files, unless they exist."""
    if setup.data.exists():
        return
    announce(f"Generating the data for scale {setup.scale:g}")
    unfinished = setup.data.with_suffix(".unfinished")
    arguments = ["ssb", f"--scale={setup.scale}", f"--tbl-dir={unfinished}"]
    subprocess.run([setup.programs / "starbit-bench", *arguments], check=True)
    unfinished.rename(setup.data)


@dataclass(frozen=True)
class Stores:
    """The databases in the folder round `setup.data`."""

    setup: Setup
    flights_files: Path

    def directory(self, engine: str, data: str) -> Path:
        """Where the data set is, loaded now if need be."""
        shares_directory = engine == "chdb" and data in VARIANTS
        directory = self._path(engine, STANDARD if shares_directory else data)
        if self._record(engine, data).exists() and directory.exists():
            return directory
        if data == STANDARD:
            self.forget(engine)
            generate(self.setup)
        elif data == RETAIL and engine == "starbit":
            self.directory("duckdb", RETAIL)
        elif data not in (FLIGHTS, RETAIL, PITFALLS):
            self.directory(engine, STANDARD)
        if not shares_directory:
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(parents=True)

        announce(f"Loading {data} into {engine}")
        with closing(ENGINES[engine](self.setup, directory)) as target:
            start = time.perf_counter()
            self._fill(target, data, source=self._path(engine, STANDARD))
            self._record(engine, data).write_text(str(time.perf_counter() - start))
        return directory

    def forget(self, engine: str) -> None:
        """Makes the engine load every data set afresh."""
        for record in self.setup.data.parent.glob(f"{engine}*.load-seconds"):
            record.unlink()

    def look_up(self, sql: str) -> Rows:
        return Starbit(self.setup, self.directory("starbit", STANDARD)).answer(sql)

    @cached_property
    def row_counts(self) -> dict[str, int]:
        """Of the dimensions."""
        tables = FOREIGN_KEYS.values()
        return {name: int(self.look_up(f"SELECT COUNT(*) FROM {name}")[0][0]) for name in tables}

    def _path(self, engine: str, data: str) -> Path:
        return self.setup.data.parent / (engine if data == STANDARD else f"{engine}-{data}")

    def _record(self, engine: str, data: str) -> Path:
        """A file that exists once the load has finished."""
        return self._path(engine, data).with_suffix(".load-seconds")

    def _fill(self, engine: Engine, data: str, source: Path) -> None:
        if data == STANDARD:
            engine.load()
        elif data == FLIGHTS:
            loading.load_flights(engine, self.flights_files)
        elif data == PITFALLS:
            loading.load_pitfalls(engine)
        elif data == RETAIL and isinstance(engine, DuckDb):
            loading.generate_retail(engine)
        elif data == RETAIL and isinstance(engine, Starbit):
            loading.copy_retail(self._path("duckdb", RETAIL), engine)
        elif data == CHANGED and isinstance(engine, Starbit):
            loading.clone(source, engine)
            engine.execute(";".join(loading.DIMENSION_CHANGES))
        elif data in VARIANTS:
            tables = VARIANTS[data](self.row_counts)
            if isinstance(engine, Starbit):
                loading.derive_in_starbit(engine, source, tables)
            elif isinstance(engine, DuckDb):
                loading.derive_in_duckdb(engine, source, tables)
            elif isinstance(engine, ClickHouse):
                loading.derive_in_clickhouse(engine, data, tables)
        elif isinstance(engine, Starbit):
            loading.clone_without_indexes(source, engine)
            if data == BANDS:
                loading.add_bands(engine, self.row_counts["part"])
