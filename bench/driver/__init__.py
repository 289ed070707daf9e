"""What all workloads share.

A `Workload` measures with a `Lab` and returns `Figures`, which `report` prints and publishes. The
lab loads each `DataSet` into an `Engine` on first use, times queries in each `Contender`, and has
`answers` compare their rows. Other projects' packages are imported where they are used, since
compare.py installs only those that the chosen workloads need.
"""
