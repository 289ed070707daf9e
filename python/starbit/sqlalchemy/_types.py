"""SQLAlchemy's types to Starbit's, and back."""

import re
import uuid
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from sqlalchemy import types
from sqlalchemy.engine.interfaces import Dialect
from sqlalchemy.sql import compiler, sqltypes, type_api

Converter = Callable[[Any], Any]


def _as_number(kind: types.Numeric) -> Converter:
    """A result is an int, a float or a Decimal by its SQL type, whatever the expression's."""
    if not kind.asdecimal:
        return lambda value: None if value is None else float(value)
    scale = kind._effective_decimal_return_scale

    def to_decimal(value: float | Decimal | None) -> Decimal | None:
        return (
            None
            if value is None
            else Decimal(f"{value:.{scale}f}" if isinstance(value, float) else value)
        )

    return to_decimal


class Numeric(types.Numeric):
    def result_processor(self, dialect: Dialect, coltype: object) -> Converter:
        return _as_number(self)


class Float(types.Float):
    def result_processor(self, dialect: Dialect, coltype: object) -> Converter:
        return _as_number(self)


class INTERVAL(type_api.NativeForEmulated, sqltypes._AbstractInterval):
    __visit_name__ = "INTERVAL"
    native = True

    @classmethod
    def adapt_emulated_to_native(cls, impl: object, **options: object) -> "INTERVAL":
        return cls()

    def literal_processor(self, dialect: Dialect) -> Converter:
        return lambda span: (
            f"INTERVAL '{span.days} days {span.seconds * 10**6 + span.microseconds} microseconds'"
        )


def _json_path(steps: list[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


class JsonPath(types.JSON.JSONPathType):
    """As a JSON pointer."""

    def bind_processor(self, dialect: Dialect) -> Converter:
        return _json_path

    def literal_processor(self, dialect: Dialect) -> Converter:
        quote = types.String().literal_processor(dialect)
        return lambda steps: quote(_json_path(steps))


class UUID(types.TypeEngine):
    """SQLAlchemy 1.4 has none of its own."""

    __visit_name__ = "UUID"
    python_type = uuid.UUID


ADAPTED = {
    types.Numeric: Numeric,
    types.Float: Float,
    types.Interval: INTERVAL,
    types.JSON.JSONPathType: JsonPath,
}

_BY_NAME: dict[str, Callable[..., Any]] = {
    "BOOLEAN": types.BOOLEAN,
    "TINYINT": types.SMALLINT,
    "UTINYINT": types.SMALLINT,
    "SMALLINT": types.SMALLINT,
    "USMALLINT": types.INTEGER,
    "INTEGER": types.INTEGER,
    "UINTEGER": types.BIGINT,
    "BIGINT": types.BIGINT,
    "UBIGINT": lambda: types.NUMERIC(20, 0),
    "FLOAT": types.REAL,
    "DOUBLE": getattr(types, "DOUBLE", types.FLOAT),
    "DECIMAL": types.NUMERIC,
    "DATE": types.DATE,
    "TIME": types.TIME,
    "TIMESTAMP": types.TIMESTAMP,
    "TIMESTAMP WITH TIME ZONE": lambda: types.TIMESTAMP(timezone=True),
    "INTERVAL": INTERVAL,
    "UUID": getattr(types, "UUID", UUID),
    "BLOB": types.BLOB,
    "JSON": types.JSON,
}


def from_sql(spelling: str, length: int | None) -> Any:  # noqa: ANN401
    if spelling == "VARCHAR":
        return types.VARCHAR(length)
    return _BY_NAME[spelling.partition("(")[0]](*map(int, re.findall(r"\d+", spelling)))


def _named(name: str) -> Callable[..., str]:
    return lambda *arguments, **options: name


class TypeCompiler(compiler.GenericTypeCompiler):
    def visit_NUMERIC(self, type_: types.Numeric, **options: object) -> str:  # noqa: N802
        """Without a precision, SQL's would round to three places."""
        if type_.precision is None:
            return "NUMERIC(38, 10)"
        return str(super().visit_NUMERIC(type_, **options))

    visit_DECIMAL = visit_NUMERIC  # noqa: N815

    visit_BINARY = visit_VARBINARY = _named("BLOB")  # noqa: N815
    visit_CLOB = visit_NCLOB = visit_TEXT = _named("VARCHAR")  # noqa: N815
    visit_INTERVAL = _named("INTERVAL")  # noqa: N815
    visit_JSON = _named("JSON")  # noqa: N815
    visit_UUID = _named("UUID")  # noqa: N815

    def visit_FLOAT(self, type_: types.Float, **options: object) -> str:  # noqa: N802
        return "FLOAT" if type_.precision and type_.precision <= 24 else "DOUBLE"

    def visit_VARCHAR(self, type_: types.String, **options: object) -> str:  # noqa: N802
        return f"VARCHAR({type_.length})" if type_.length else "VARCHAR"

    def visit_TIMESTAMP(self, type_: types.DateTime, **options: object) -> str:  # noqa: N802
        return "TIMESTAMPTZ" if type_.timezone else "TIMESTAMP"

    visit_NVARCHAR = visit_NCHAR = visit_CHAR = visit_VARCHAR  # noqa: N815
    visit_DATETIME = visit_TIMESTAMP  # noqa: N815
