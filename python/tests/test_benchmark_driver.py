"""The benchmark driver tells wrong answers from right ones, and keeps its documented commands."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from driver.answers import difference
from driver.command_line import parse_arguments
from driver.engines import Run
from workloads import WORKLOADS


@pytest.mark.parametrize(
    ("sql", "ours", "theirs", "agree"),
    [
        ("", "1.50 x", "1.5 x", True),
        ("", "0.30000000000000004 x", "0.3 x", True),
        ("", "-100000000000 x", "-100000000001 x", False),
        ("", "100000000000.01 x", "100000000000.02 x", False),
        ("", "0 x", "NULL x", False),
        ("", "1 x", "1 x,1 x", False),
        ("", "10000001 x,10000002 x", "10000002 x,10000001 x", True),
        ("ORDER BY a", "1 x,1 y,2 z", "1 y,1 x,2 z", True),
        ("ORDER BY a", "2 z,1 x", "1 x,2 z", False),
        ("QUALIFY rank() OVER (ORDER BY a DESC) < 3", "2 z,1 x", "1 x,2 z", True),
    ],
)
def test_answers(sql, ours, theirs, agree):
    runs = [Run(0, [row.split() for row in text.split(",")], ["a", "b"]) for text in (ours, theirs)]
    assert (difference(sql, *runs) is None) == agree


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("compare.py --scale 1 tpc ssb", {"workloads": ["ssb", "tpch", "tpcds"]}),
        ("cluster.py scaling --runs 7", {"workloads": ["cluster-scaling"], "runs": 7}),
        ("embedding.py --directory .", {"workloads": ["embedding"], "work_dir": Path()}),
        ("joins.py loops spill --threads 2", {"workloads": ["loops", "spill"]}),
        ("load.py --scales 1 10", {"workloads": ["load"], "scales": [1, 10]}),
        ("point_joins.py --rows 5", {"workloads": ["point-joins"], "rows": 5}),
        ("tpc.py --scale=0.1 --queries 1 6", {"tpc_scale": 0.1, "queries": ["1", "6"]}),
        ("writes.py --scale 1 10 --tasks stream", {"scales": [1, 10], "tasks": ["stream"]}),
    ],
)
def test_commands(monkeypatch, command, expected):
    monkeypatch.setattr(sys, "argv", command.split())
    assert vars(parse_arguments(WORKLOADS, "")).items() >= expected.items()
