"""Says whether a workload's figures meet its target."""

import statistics
from dataclasses import dataclass

from star import experiments
from star.results import STARBIT, Figures


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool | None  # None if there is no target, or nothing to judge it by.


NOT_COMPARED = Verdict("not compared", None)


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


def lead_with_query(figures: Figures, mean: float, query: str, factor: float) -> Verdict:
    """No query may lose to DuckDB, and this one must lead by `factor`."""
    verdict = lead(figures, mean, least=1, peer="DuckDB")
    ratio = figures.lead(["DuckDB"]).get(query)
    if ratio is None:
        return verdict
    return Verdict(f"{verdict.measured}; {query} {ratio:.1f}", verdict.met and ratio >= factor)


def lead_with_change_pending(figures: Figures, mean: float, factor: float) -> Verdict:
    verdict = lead(figures, mean)
    ratios = figures.ratio(experiments.CHANGE_PENDING, STARBIT)
    if not ratios:
        return Verdict(verdict.measured, None)
    worst = max(ratios, key=lambda name: ratios[name])
    return Verdict(
        f"{verdict.measured}; with a change at most {ratios[worst]:.1f} times as long ({worst})",
        ratios[worst] <= factor and verdict.met,
    )


def auto_near_best(figures: Figures, factor: float) -> Verdict:
    ratios = figures.lead([*experiments.FORCED_STRATEGIES, experiments.NESTED_LOOP])
    if not ratios:
        return NOT_COMPARED
    worst = min(ratios, key=lambda name: ratios[name])
    return Verdict(f"at most {1 / ratios[worst]:.2f} times ({worst})", ratios[worst] * factor >= 1)


def within_cache(figures: Figures) -> Verdict:
    speed = lead(figures, mean=1, peer="DuckDB")
    limit = figures.details[experiments.CACHE_LIMIT]
    used = figures.details[experiments.MEMORY_GROWTH]
    fits = used <= limit + figures.details[experiments.QUERY_MEMORY]
    return Verdict(
        f"{speed.measured}; {used:.0f} MB for a limit of {limit:.0f}", fits and speed.met
    )


def compact(figures: Figures, factor_with_indexes: float) -> Verdict:
    sizes = figures.rows[experiments.SIZE]
    if "DuckDB" not in sizes:
        return NOT_COMPARED
    bare = sizes[experiments.WITHOUT_INDEXES] / sizes["DuckDB"]
    indexed = sizes[STARBIT] / sizes["DuckDB"]
    return Verdict(
        f"{bare:.2f} times without, {indexed:.2f} with",
        bare <= 1 and indexed <= factor_with_indexes,
    )


def scales(figures: Figures, factor: float) -> Verdict:
    ratios = figures.ratio(experiments.on_one_thread(STARBIT), STARBIT)
    if not ratios:
        return NOT_COMPARED
    mean, least = statistics.geometric_mean(ratios.values()), min(ratios.values())
    return Verdict(f"{mean:.2f} times; least {least:.2f}", mean >= factor)
