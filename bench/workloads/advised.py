from pathlib import Path

from driver import star
from driver.engines import DUCKDB, Engine, copy_database, output_of
from driver.figures import Figures
from driver.lab import Contender, DataSet, Lab
from driver.workload import NOT_COMPARED, Verdict, Workload
from workloads import fresh, retail

PLAIN, BY_DATA, BY_QUERIES = "unclustered", "advised from the data", "advised from the queries"
REFERENCE = "as in `clustered`"
MAX_SLOWDOWN = 1.5


def advised(base: DataSet, queries: Path | None) -> DataSet:
    """A copy of `base` with only the clustering of the advice, and the indexes that this needs."""

    def fill(lab: Lab, engine: Engine) -> None:
        copy_database(lab.engine("starbit", base).path, engine.path)
        options = [f"--queries={queries}"] if queries else []
        script = output_of([lab.programs / "starbit", "advise", engine.path, "--cluster", *options])
        lines = [line for line in script.splitlines() if not line.startswith("--")]
        statements = [text.strip() for text in "\n".join(lines).split(";")]
        keys = " ".join(text for text in statements if " CLUSTER BY " in text)
        for text in statements:
            is_index = text.startswith("CREATE")
            if text and (not is_index or is_for_clustering(text, keys, script)):
                engine.prepare(text)

    return DataSet(f"{base.name}-advised{'-queries' if queries else ''}", fill, base)


def is_for_clustering(create_index: str, keys: str, script: str) -> bool:
    name = '"' + create_index.split('"')[1] + '"'
    return name in keys or create_index in script.partition("\n-- Clustering ")[2]


def contenders(base: DataSet, queries: Path) -> dict[str, Contender]:
    return {
        PLAIN: Contender("starbit", base, in_python=True),
        BY_DATA: Contender("starbit", advised(base, None), in_python=True),
        BY_QUERIES: Contender("starbit", advised(base, queries), in_python=True),
        DUCKDB: Contender("duckdb", base),
    }


def measure(lab: Lab) -> Figures:
    on_ssb = contenders(star.STANDARD, star.SQL / "queries.sql")
    on_ssb[REFERENCE] = Contender("starbit", star.CLUSTERED, in_python=True)
    on_retail = contenders(retail.RETAIL, retail.SQL / "queries.sql")
    figures = Figures([PLAIN, BY_DATA, BY_QUERIES, REFERENCE, DUCKDB], unit="")
    for name, entrants, queries in [
        ("SSB", on_ssb, fresh.queries(lab)),
        ("retail", on_retail, retail.queries(lab)),
    ]:
        part = lab.compare(entrants, queries)
        figures.rows |= {f"{name} {query}, ms": row for query, row in part.rows.items()}
        figures.rows[mean_of(name)] = part.geometric_means()
        figures.rows[f"{name}, MB"] = {
            label: round(lab.engine(one.engine, one.data).stored_bytes() / 1e6, 1)
            for label, one in entrants.items()
        }
        figures.notes += part.notes
        figures.faults += part.faults
    return figures


def mean_of(name: str) -> str:
    return f"{name}, geometric mean, ms"


def check(figures: Figures) -> Verdict:
    ssb, shop = figures.rows[mean_of("SSB")], figures.rows[mean_of("retail")]
    if not (
        {BY_DATA, BY_QUERIES, REFERENCE} <= set(ssb) and {BY_DATA, BY_QUERIES, PLAIN} <= set(shop)
    ):
        return NOT_COMPARED
    behind = [ssb[label] / ssb[REFERENCE] for label in (BY_DATA, BY_QUERIES)]
    gains = [shop[PLAIN] / shop[label] for label in (BY_DATA, BY_QUERIES)]
    return Verdict(
        f"from the data and the queries: SSB takes {behind[0]:.2f} and {behind[1]:.2f} times as "
        f"long; retail is {gains[0]:.2f} and {gains[1]:.2f} times as fast",
        max(behind) <= MAX_SLOWDOWN and min(gains) > 1,
    )


WORKLOAD = Workload(
    "advised",
    "The advisor's clustering",
    "The queries of `fresh` and `retail`, before and after the clustering that `starbit advise` "
    "proposes without and with them. Other indexes that it advises are left out, so that the "
    "difference is the clustering's. All are timed in Python, round `execute(sql).fetchall()`.",
    measure,
    f"SSB within {MAX_SLOWDOWN} times of `clustered`; retail faster than unclustered",
    check,
    peers=("duckdb",),
    packages=("starbit",),
    options={"runs": 9},
)
