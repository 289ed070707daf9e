"""Generates TPC-H and TPC-DS, loads them, and keeps both for later runs."""

import json
import subprocess
import sys
from pathlib import Path

from engines import ROOT
from tpc_engines import DuckDb, Starbit, Suite

SUITES = ["tpch", "tpcds"]
GENERATOR_VENV = ROOT / "build" / "tpc-generator"


def get_suite(name: str, scale: float, data: Path) -> Suite:
    description = data / "suite.json"  # Written last.
    if not description.exists():
        print(f"Generating {name} at scale {scale:g}", file=sys.stderr)
        data.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [ROOT / "scripts" / "make-venv", GENERATOR_VENV, "duckdb==1.1.3"], check=True
        )
        python, script = GENERATOR_VENV / "bin" / "python", ROOT / "bench" / "tpc_generate.py"
        subprocess.run([python, script, name, str(scale), data], check=True)
    return Suite(data, **json.loads(description.read_text()))


def load(suite: Suite, engine: Starbit | DuckDb) -> None:
    loaded = suite.data.parent / f"loaded-{type(engine).__name__.lower()}"
    if not loaded.exists():
        print(f"Loading {type(engine).__name__}", file=sys.stderr)
        engine.load(suite)
        loaded.touch()
