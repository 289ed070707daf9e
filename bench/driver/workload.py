"""What a file in bench/workloads defines, and how its figures are judged."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from driver.figures import Figures
from driver.lab import Lab

COMMON_OPTIONS = {"runs": 5}  # The timed runs of each query.


class Skipped(Exception):  # noqa: N818
    """The workload lacks an input that is not part of this repository."""


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool | None  # None if there is no target, or nothing to judge it by.


NOT_COMPARED = Verdict("not compared", None)


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    description: str  # Its method, for the appendix.
    measure: Callable[[Lab], Figures]
    target: str = "none"
    # With one, the workload is on the main page and runs by default.
    check: Callable[[Figures], Verdict] | None = None
    peers: tuple[str, ...] | None = None  # If given, these whatever --peers says.
    packages: tuple[str, ...] = ()  # The Python packages that it needs, apart from the peers.
    # Its command-line options with their defaults, which it finds in `lab.options`.
    options: dict[str, Any] = field(default_factory=dict)

    def peers_among(self, chosen: list[str]) -> list[str]:
        return list(chosen if self.peers is None else self.peers)


def lead(
    figures: Figures, mean: float | None, least: float = 0, peer: str | None = None
) -> Verdict:
    """Starbit must lead `peer`, or else the faster peer of each query, by these factors."""
    ratios = figures.lead(figures.peers if peer is None else [peer])
    if not ratios:
        return NOT_COMPARED
    overall = statistics.geometric_mean(ratios.values())
    worst = min(ratios, key=lambda name: ratios[name])
    text = f"{overall:.1f} times; least {ratios[worst]:.1f} ({worst})"
    if len(ratios) < len(figures.rows):
        text += f"; on {len(ratios)} of {len(figures.rows)} queries"
    return Verdict(text, None if mean is None else overall >= mean and ratios[worst] >= least)
