"""What Apache Superset needs beyond the SQLAlchemy dialect. It finds this by an entry point."""

import datetime
from typing import Any, ClassVar

from sqlalchemy import types
from sqlalchemy.engine import URL
from sqlglot import Dialects
from superset.constants import TimeGrain
from superset.db_engine_specs.base import BaseEngineSpec
from superset.sql.parse import SQLGLOT_DIALECTS

SQLGLOT_DIALECTS.setdefault("starbit", Dialects.DUCKDB)

UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")


class StarbitEngineSpec(BaseEngineSpec):
    engine = default_driver = "starbit"
    engine_name = "Starbit"
    sqlalchemy_uri_placeholder = "starbit:////path/to/shop.db?read_only=true"

    _time_grain_expressions: ClassVar = {None: "{col}"} | {
        TimeGrain[unit.upper()]: f"DATE_TRUNC('{unit}', {{col}})" for unit in UNITS
    }

    @classmethod
    def adjust_engine_params(
        cls,
        uri: URL,
        connect_args: dict[str, Any],
        catalog: str | None = None,
        schema: str | None = None,
    ) -> tuple[URL, dict[str, Any]]:
        """Superset connects anew for each query, which would find the caches empty."""
        return uri, {"keep_open": True} | connect_args

    @classmethod
    def epoch_to_dttm(cls) -> str:
        return "to_timestamp({col})"

    @classmethod
    def convert_dttm(
        cls, target_type: str, dttm: datetime.datetime, db_extra: dict[str, Any] | None = None
    ) -> str | None:
        kind = cls.get_sqla_column_type(target_type)
        if isinstance(kind, types.Date | types.DateTime):
            return f"TIMESTAMP '{dttm.isoformat(' ')}'"
        return None
