"""How each workload is measured."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import tpc_answers
import tpc_engines
import tpc_suites
from star.lab import Lab
from star.loading import DIMENSION_CHANGES
from star.queries import (
    Query,
    count_queries,
    flights_queries,
    grouped_queries,
    pitfall_queries,
    retail_queries,
)
from star.results import STARBIT, Figures
from star.stores import BANDS, CHANGED, FLIGHTS, NO_INDEX, PITFALLS, RETAIL, STANDARD
from star.timing import Contender, open_peer, run_starbit_bench
from star.variants import band_sizes, select_bands

FORCED_STRATEGIES = ("join_index", "key_index", "key_scan", "hash")
NESTED_LOOP = "nested_loop"
SLOW_QUERY_MS = 10

STANDARD_SQL_IN_CLICKHOUSE = (
    "SET join_use_nulls = 1, group_by_use_nulls = 1, except_default_mode = 'DISTINCT'"
)

WITHOUT_INDEXES = "Starbit, no index"
CHANGE_PENDING = "Starbit, change pending"
SIZE = "size"

CACHE_LIMIT = "cache limit, MB"
MEMORY_GROWTH = "Starbit's peak resident memory beyond an idle process's, MB"
QUERY_MEMORY = "working memory of Starbit's largest query, MB"


def ssb(lab: Lab, data: str = STANDARD) -> Figures:
    return lab.compare(lab.contenders(data), lab.ssb_queries)


def no_index(lab: Lab) -> Figures:
    contenders = lab.contenders()
    contenders[STARBIT] = replace(contenders[STARBIT], data=NO_INDEX)
    return lab.compare(contenders, lab.ssb_queries)


def avx2(lab: Lab) -> Figures:
    contenders = lab.contenders()
    contenders[STARBIT] = replace(contenders[STARBIT], environment=(("STARBIT_SIMD", "avx2"),))
    return lab.compare(contenders, lab.ssb_queries)


def grouped(lab: Lab) -> Figures:
    return lab.compare(lab.contenders(), grouped_queries(lab.setup.runs))


def counts(lab: Lab) -> Figures:
    queries, contenders = count_queries(lab.setup.runs), lab.contenders()
    figures = lab.compare(contenders, queries)

    changed = {CHANGE_PENDING: replace(contenders[STARBIT], data=CHANGED)}
    if "DuckDB" in contenders:  # It changes temporary copies, which hide the tables.
        tables = [change.split()[1] for change in DIMENSION_CHANGES]
        copies = [f"CREATE TEMPORARY TABLE {name} AS SELECT * FROM {name}" for name in tables]
        changed["DuckDB"] = replace(contenders["DuckDB"], preparation=(*copies, *DIMENSION_CHANGES))
    pending = lab.compare(changed, queries)
    figures.columns.insert(1, CHANGE_PENDING)
    figures.ratios["pending ratio"] = [CHANGE_PENDING, STARBIT]
    figures.faults += pending.faults
    for name, row in pending.rows.items():
        if CHANGE_PENDING in row:
            figures.rows[name][CHANGE_PENDING] = row[CHANGE_PENDING]
    return figures


def retail(lab: Lab) -> Figures:
    return lab.compare(lab.against_duckdb(RETAIL), retail_queries(lab.setup.runs))


def pitfalls(lab: Lab) -> Figures:
    return lab.compare(lab.against_duckdb(PITFALLS), pitfall_queries(lab.setup.runs))


def flights(lab: Lab) -> Figures:
    contenders = lab.contenders(FLIGHTS)
    if "chDB" in contenders:
        contenders["chDB"] = replace(contenders["chDB"], preparation=(STANDARD_SQL_IN_CLICKHOUSE,))
    return lab.compare(contenders, flights_queries(lab.stores.flights_files, lab.setup.runs))


def tpc(lab: Lab, name: str) -> Figures:
    setup = lab.setup
    directory = setup.data.parent.parent / "tpc" / f"{name}-1"
    suite = tpc_suites.get_suite(name, 1, directory / "data")
    ours = tpc_engines.Starbit(directory / "starbit", setup.threads, setup.programs)
    figures = Figures([STARBIT, "DuckDB"], ratios={"DuckDB ratio": ["DuckDB", STARBIT]})
    with closing(tpc_engines.DuckDb(directory / "peer.duckdb", setup.threads)) as theirs:
        tpc_suites.load(suite, ours)
        tpc_suites.load(suite, theirs)
        for number, sql in suite.queries.items():
            a, b = ours.run(sql, setup.runs), theirs.run(sql, setup.runs)
            row = figures.rows[f"Q{number}"] = {"DuckDB": round(b.median_ms, 4)}
            if a.error or tpc_answers.difference(sql, b.column_names, a.answer, b.answer):
                figures.faults.append(f"Q{number}: Starbit fails or gives another answer.")
            else:
                row[STARBIT] = round(a.median_ms, 4)
    return figures


def selectivity(lab: Lab) -> Figures:
    parts = lab.stores.row_counts["part"]
    sql = "SELECT COUNT(*), SUM(lo_revenue) FROM lineorder JOIN band ON lo_partkey = b_partkey"
    queries = [
        Query(f"{100 * size / parts:.3g}%", (f"{sql} WHERE b_band <= {band}",) * lab.setup.runs)
        for band, size in enumerate(band_sizes(parts))
    ]
    create_band = (f"CREATE TEMPORARY TABLE band AS {select_bands(parts)}",)
    peers = {
        label: replace(contender, preparation=create_band)
        for label, contender in lab.contenders().items()
        if label != STARBIT
    }
    auto = lab.contenders(BANDS)[STARBIT]
    strategies = {STARBIT: "auto"} | {strategy: strategy for strategy in FORCED_STRATEGIES}
    settings = {label: f"join_strategy = '{strategy}'" for label, strategy in strategies.items()}
    ours = lab.compare_settings(auto, settings, queries, judge=next(iter(peers.values()), auto))

    loop = replace(auto, arguments=(f"--set=join_strategy={NESTED_LOOP}",))
    fewest = replace(queries[0], texts=queries[0].texts[:1])
    looped = lab.compare({NESTED_LOOP: loop, **peers}, [fewest])

    figures = lab.compare(peers or {STARBIT: auto}, queries)
    figures.columns = [*settings, NESTED_LOOP, *peers]
    figures.faults += ours.faults + looped.faults
    for name, row in figures.rows.items():
        figures.rows[name] = looped.rows.get(name, {}) | row | ours.rows[name]
    return figures


def cold(lab: Lab) -> Figures:
    contenders = {label: replace(warm, cold=True) for label, warm in lab.contenders().items()}
    pread = replace(contenders[STARBIT], arguments=("--no-io-uring",))
    figures = lab.compare(
        {STARBIT: contenders[STARBIT], "Starbit, pread": pread, **contenders},
        [replace(query, texts=query.texts[:1]) for query in lab.ssb_queries],
    )
    figures.ratios["pread ratio"] = ["Starbit, pread", STARBIT]
    return figures


def bytes_read_with_children() -> int:
    """Counts the read calls of this process and of those that it has waited for."""
    return int(Path("/proc/self/io").read_text().split()[1])


def small_cache(lab: Lab) -> Figures:
    contenders = lab.contenders()
    directory = lab.stores.directory("starbit", STANDARD)
    statements = [sql for query in lab.ssb_queries for sql in query.texts]

    # The kernel does not count what io_uring reads.
    unlimited = replace(contenders[STARBIT], arguments=("--no-io-uring", "--cache-size=1TB"))
    before = bytes_read_with_children()
    run_starbit_bench(lab.setup, directory, unlimited, statements)
    limit = (bytes_read_with_children() - before) // 4

    limited = replace(contenders[STARBIT], arguments=(f"--cache-size={limit}",))
    contenders[STARBIT] = limited
    if "DuckDB" in contenders:
        set_limit = f"SET memory_limit = '{limit}B'"
        contenders["DuckDB"] = replace(contenders["DuckDB"], preparation=(set_limit,))
    figures = lab.compare(contenders, lab.ssb_queries)

    idle = run_starbit_bench(lab.setup, directory, limited, ["SELECT 1"])
    busy = run_starbit_bench(lab.setup, directory, limited, statements)
    figures.details = {
        CACHE_LIMIT: limit / 1e6,
        MEMORY_GROWTH: (busy["peak_resident_bytes"] - idle["peak_resident_bytes"]) / 1e6,
        QUERY_MEMORY: max(query.get("peak_memory_bytes", 0) for query in busy["queries"]) / 1e6,
    }
    return figures


def stored_bytes(lab: Lab, contender: Contender) -> int:
    directory = lab.stores.directory(contender.engine, contender.data)
    if contender.engine != "chdb":
        return sum(file.stat().st_size for file in directory.rglob("*") if file.is_file())
    sql = "SELECT SUM(bytes_on_disk) FROM system.parts WHERE active AND database = 'ssb'"
    with closing(open_peer(lab.setup, directory, contender)) as peer:  # It holds the variants too.
        return int(peer.answer(sql)[0][0])


def size(lab: Lab) -> Figures:
    standard = lab.contenders()
    contenders = {WITHOUT_INDEXES: replace(standard[STARBIT], data=NO_INDEX), **standard}
    figures = Figures(list(contenders), unit="MB")
    figures.rows[SIZE] = {label: stored_bytes(lab, one) / 1e6 for label, one in contenders.items()}
    figures.ratios = {f"{peer} ratio": [peer, STARBIT] for peer in figures.peers}
    return figures


def on_one_thread(label: str) -> str:
    return f"{label}, 1 thread"


def scaling(lab: Lab) -> Figures:
    queries = lab.ssb_queries + grouped_queries(lab.setup.runs)
    settings = {on_one_thread(STARBIT): "threads = 1", STARBIT: f"threads = {lab.setup.threads}"}
    contenders = lab.contenders()
    ours = contenders[STARBIT]
    figures = lab.compare_settings(ours, settings, queries, judge=contenders.get("DuckDB", ours))
    figures.ratios = {"speed-up": list(settings)}
    times = {name: row.get(on_one_thread(STARBIT), 0) for name, row in figures.rows.items()}
    least = min(SLOW_QUERY_MS, max(times.values(), default=0))  # At a small scale, the slowest do.
    figures.rows = {name: row for name, row in figures.rows.items() if times[name] >= least}
    return figures
