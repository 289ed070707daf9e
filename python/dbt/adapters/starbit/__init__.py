"""The dbt adapter, for profiles of `type: starbit`."""

import pathlib

from dbt.adapters.base import AdapterPlugin

from dbt.adapters.starbit.adapter import StarbitAdapter
from dbt.adapters.starbit.connections import StarbitCredentials

Plugin = AdapterPlugin(
    adapter=StarbitAdapter,
    credentials=StarbitCredentials,
    project_name="dbt_starbit",
    include_path=str(pathlib.Path(__file__).parent / "include"),
)
