"""Shares a query among the workers of a Dask cluster, each of which sees the whole database.

db = starbit.dask.connect(client, "warehouse")
db.execute("SELECT ...").fetchall()
"""

try:
    import distributed  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("starbit.dask needs Dask: pip install 'starbit[dask]'") from error

from starbit.dask._connection import ClusterConnection, connect
from starbit.dask._report import RunReport, TaskReport

__all__ = ["ClusterConnection", "RunReport", "TaskReport", "connect"]
