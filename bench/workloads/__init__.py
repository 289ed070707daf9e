"""The workloads, in the order in which they run. Each file defines its `WORKLOAD`."""

from importlib import import_module

from driver.workload import Workload

# Those of the main page, and then those that run only if they are named.
NAMES = """
    clustered clustered-changed clustered-outside clustered-cold advised aggregates
    ssb fresh retail no-index avx2 skewed string-keys unsorted selectivity grouped counts flights
    tpch tpcds pitfalls warehouse parquet cold small-cache size scaling commits
    writes load aggregates-cost embedding point-joins loops spill timeouts stops new-keys
    cluster-answers cluster-scaling cluster-shuffle object-store
"""

WORKLOADS: dict[str, Workload] = {
    name: import_module(f"workloads.{name.replace('-', '_')}").WORKLOAD for name in NAMES.split()
}
