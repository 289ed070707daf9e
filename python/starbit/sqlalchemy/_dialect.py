"""Connections and transactions."""

import os
import pathlib
import urllib.parse
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar

from sqlalchemy import exc, schema, types, util
from sqlalchemy.engine import URL, default

import starbit
from starbit import _native
from starbit.sqlalchemy import _compiler, _reflection, _types

URL_OPTIONS: dict[str, Callable[[str], object]] = {
    "read_only": util.asbool,
    "create": util.asbool,
    "cache_bytes": int,
    "lock_timeout": float,
    "keep_open": util.asbool,
}

_kept_open: dict[object, starbit.Connection] = {}


class Context(default.DefaultExecutionContext):
    def fire_sequence(self, sequence: schema.Sequence, kind: types.TypeEngine) -> object:
        sql = self.dialect.statement_compiler(self.dialect, None)
        sql.preparer = self.identifier_preparer  # It knows which schemas are translated.
        return self._execute_scalar(f"SELECT {sql.visit_sequence(sequence)}", kind)


class StarbitDialect(_reflection.Reflection):
    name = driver = "starbit"

    statement_compiler = _compiler.StatementCompiler
    ddl_compiler = _compiler.SchemaCompiler
    type_compiler = _types.TypeCompiler
    preparer = _compiler.Preparer
    execution_ctx_cls = Context
    colspecs = _types.ADAPTED
    construct_arguments: ClassVar = [
        (schema.Table, {"order_by": None, "partition_by": None, "cluster_by": None})
    ]

    supports_statement_cache = True
    supports_native_boolean = supports_native_decimal = supports_native_uuid = True
    supports_comments = True
    supports_sequences = sequences_optional = supports_identity_columns = True
    supports_default_values = supports_default_metavalue = supports_multivalues_insert = True
    supports_empty_insert = False
    tuple_in_values = div_is_floordiv = False
    postfetch_lastrowid = False
    insert_returning = update_returning = delete_returning = use_insertmanyvalues = True
    update_returning_multifrom = delete_returning_multifrom = False
    cte_follows_insert = True
    # What SQLAlchemy 1.4 calls those.
    implicit_returning = full_returning = True

    def __init__(
        self,
        isolation_level: str | None = None,
        json_serializer: Callable[[Any], str] | None = None,
        json_deserializer: Callable[[str], Any] | None = None,
        **options: object,
    ) -> None:
        super().__init__(**options)
        self._level = isolation_level or "SERIALIZABLE"
        self._json_serializer, self._json_deserializer = json_serializer, json_deserializer
        self._levels: weakref.WeakKeyDictionary[object, str] = weakref.WeakKeyDictionary()
        self._temporary: starbit.Connection | None = None

    @classmethod
    def import_dbapi(cls) -> ModuleType:
        return starbit

    dbapi = import_dbapi

    def create_connect_args(self, url: URL) -> tuple[list[object], dict[str, object]]:
        if url.host or url.username or url.port:
            raise exc.ArgumentError(
                "a Starbit URL has no host: write starbit:///relative/path or starbit:////absolute/path"
            )
        path = None if url.database in (None, "", ":memory:") else url.database
        others = {name: value for name, value in url.query.items() if name not in URL_OPTIONS}
        if path is not None and _native.is_url(os.fsencode(path)):
            path += "?" + urllib.parse.urlencode(others)
        elif others:
            raise exc.ArgumentError(
                f"a Starbit URL has no option {min(others)}; there are {', '.join(URL_OPTIONS)}"
            )
        elif path is not None:
            path = str(pathlib.Path(path).absolute())
        return [path], {
            name: read(url.query[name]) for name, read in URL_OPTIONS.items() if name in url.query
        }

    def connect(
        self,
        path: str | None,
        keep_open: bool = False,
        **options: Any,  # noqa: ANN401
    ) -> starbit.Connection:
        if path is None:
            self._temporary = self._temporary or starbit.connect(**options)
            connection = self._temporary.duplicate()
        else:
            connection = starbit.connect(path, share_caches=True, **options)
        if keep_open:
            _kept_open[path, frozenset(options.items())] = connection.duplicate()
        connection.execute("SET intervals_as_text = off; SET TimeZone = 'UTC'")
        self.set_isolation_level(connection, self._level)
        return connection

    def _get_server_version_info(self, connection: object) -> tuple[int, ...]:
        return tuple(int(part) for part in starbit.__version__.split(".") if part.isdigit())

    def is_disconnect(self, error: Exception, connection: object, cursor: object) -> bool:
        return (
            isinstance(error, starbit.InterfaceError) and str(error) == "the connection is closed"
        )

    def get_isolation_level_values(self, connection: object) -> list[str]:
        return ["AUTOCOMMIT", "SERIALIZABLE"]

    def get_default_isolation_level(self, connection: object) -> str:
        return self._level

    def get_isolation_level(self, connection: object) -> str:
        return self._levels[getattr(connection, "dbapi_connection", connection)]

    def set_isolation_level(self, connection: object, level: str) -> None:
        if level not in self.get_isolation_level_values(connection):
            raise exc.ArgumentError(
                f"Invalid value '{level}' for isolation_level: it is AUTOCOMMIT or SERIALIZABLE"
            )
        self._levels[getattr(connection, "dbapi_connection", connection)] = level

    def detect_autocommit_setting(self, connection: object) -> bool:
        return self.get_isolation_level(connection) == "AUTOCOMMIT"

    def do_begin(self, connection: starbit.Connection) -> None:
        if not self.detect_autocommit_setting(connection) and not connection.in_transaction:
            connection.begin()

    def do_execute(
        self,
        cursor: starbit.Cursor,
        statement: str,
        parameters: tuple[object, ...],
        context: object = None,
    ) -> None:
        cursor.execute(statement, parameters or None)
