"""The dialect's questions about a database, answered from information_schema."""

import functools
import re
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import exc, literal_column
from sqlalchemy.engine import Connection, Row, default

from starbit.sqlalchemy import _types

Facts = dict[str, Any]
Answer = TypeVar("Answer")

# Without a schema, a name is that of a temporary table or of one in the current schema.
IN_SCHEMA = """if(table_catalog = 'temp', $schema IS NULL OR $schema = 'temp',
    lower(table_schema) = lower(coalesce($schema, current_schema())))"""
AT_PLACE = "table_catalog = ? AND table_schema = ? AND table_name = ?"


def _cached(method: Callable[..., Answer]) -> Callable[..., Answer]:
    """Keeps an inspector's answers. The decorator of SQLAlchemy 1.4 cannot take annotations."""

    @functools.wraps(method)
    def ask(self: object, connection: Connection, *names: object, **options: Any) -> Answer:  # noqa: ANN401
        answers: dict[object, Answer] | None = options.get("info_cache")
        if answers is None:
            return method(self, connection, *names, **options)
        key = (method, names, options.get("schema"))
        if key not in answers:
            answers[key] = method(self, connection, *names, **options)
        return answers[key]

    return ask


def _rows(connection: Connection, sql: str, *values: object) -> list[Any]:
    return list(connection.exec_driver_sql(sql, values))


def _find(connection: Connection, name: str, schema: str | None) -> list[Any]:
    return _rows(
        connection,
        f"""SELECT table_catalog, table_schema, table_name FROM information_schema.tables
        WHERE {IN_SCHEMA} AND lower(table_name) = lower($name) ORDER BY table_catalog <> 'temp'""",
        schema,
        name,
    )


def _place(connection: Connection, name: str, schema: str | None) -> tuple[str, str, str]:
    if not (found := _find(connection, name, schema)):
        raise exc.NoSuchTableError(f"{schema}.{name}" if schema else name)
    return found[0][0], found[0][1], found[0][2]


def _names(
    connection: Connection, schema: str | None, is_view: bool, is_temporary: bool
) -> list[str]:
    rows = _rows(
        connection,
        f"""SELECT table_name FROM information_schema.tables WHERE {IN_SCHEMA}
        AND (table_type = 'VIEW') = $view AND (table_catalog = 'temp') = $temporary ORDER BY 1""",
        schema,
        is_view,
        is_temporary,
    )
    return [name for (name,) in rows]


def _keys(connection: Connection, place: tuple[str, str, str], kind: str) -> dict[str, list[str]]:
    """The columns of each constraint of that kind."""
    keys: dict[str, list[str]] = {}
    for name, column in _rows(
        connection,
        f"""SELECT constraint_name, column_name FROM information_schema.table_constraints
        JOIN information_schema.key_column_usage
          USING (table_catalog, table_schema, table_name, constraint_name)
        WHERE {AT_PLACE} AND constraint_type = ? ORDER BY 1, ordinal_position""",
        *place,
        kind,
    ):
        keys.setdefault(name, []).append(column)
    return keys


def _split_names(sql: str) -> list[str]:
    """Takes apart such as `a, "b c"` and `a."b c"`."""
    return [
        bare or quoted.replace('""', '"')
        for quoted, bare in re.findall(r'"((?:[^"]|"")*)"|(\w+)', sql)
    ]


def _identity_of(column: Row) -> Facts:
    if column.identity_generation is None:
        return {}
    return {
        "identity": {
            "always": column.identity_generation == "ALWAYS",
            "start": column.identity_start,
            "increment": column.identity_increment,
            "minvalue": column.identity_minimum,
            "maxvalue": column.identity_maximum,
            "cycle": column.identity_cycle == "YES",
            "cache": 1,
        }
    }


def _own_schema(place: tuple[str, str, str]) -> str:
    return "temp" if place[0] == "temp" else place[1]


class Reflection(default.DefaultDialect):
    def _get_default_schema_name(self, connection: Connection) -> str:
        return str(_rows(connection, "SELECT current_schema()")[0][0])

    @_cached
    def get_schema_names(self, connection: Connection, **options: object) -> list[str]:
        sql = (
            "SELECT schema_name FROM information_schema.schemata "
            "WHERE catalog_name <> 'temp' ORDER BY 1"
        )
        return [
            name
            for (name,) in _rows(connection, sql)
            if name not in ("system", "information_schema")
        ]

    @_cached
    def has_table(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> bool:
        self._ensure_has_table_connection(connection)
        return bool(_find(connection, table_name, schema))

    @_cached
    def get_table_names(
        self, connection: Connection, schema: str | None = None, **options: object
    ) -> list[str]:
        return _names(connection, schema, False, False)

    @_cached
    def get_view_names(
        self, connection: Connection, schema: str | None = None, **options: object
    ) -> list[str]:
        return _names(connection, schema, True, False)

    @_cached
    def get_temp_table_names(self, connection: Connection, **options: object) -> list[str]:
        return _names(connection, None, False, True)

    @_cached
    def get_temp_view_names(self, connection: Connection, **options: object) -> list[str]:
        return _names(connection, None, True, True)

    @_cached
    def get_sequence_names(
        self, connection: Connection, schema: str | None = None, **options: object
    ) -> list[str]:
        sql = """SELECT sequence_name FROM information_schema.sequences
            WHERE lower(sequence_schema) = lower(coalesce(?, current_schema())) ORDER BY 1"""
        return [name for (name,) in _rows(connection, sql, schema)]

    @_cached
    def has_sequence(
        self,
        connection: Connection,
        sequence_name: str,
        schema: str | None = None,
        **options: object,
    ) -> bool:
        return sequence_name.lower() in map(str.lower, self.get_sequence_names(connection, schema))

    @_cached
    def get_view_definition(
        self, connection: Connection, view_name: str, schema: str | None = None, **options: object
    ) -> str:
        sql = f"SELECT view_definition FROM information_schema.views WHERE {AT_PLACE}"
        if not (rows := _rows(connection, sql, *_place(connection, view_name, schema))):
            raise exc.NoSuchTableError(view_name)
        return str(rows[0][0])

    @_cached
    def get_table_comment(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> Facts:
        sql = f"SELECT table_comment FROM information_schema.tables WHERE {AT_PLACE}"
        return {"text": _rows(connection, sql, *_place(connection, table_name, schema))[0][0]}

    @_cached
    def get_columns(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> list[Facts]:
        sql = f"SELECT * FROM information_schema.columns WHERE {AT_PLACE} ORDER BY ordinal_position"
        return [
            {
                "name": row.column_name,
                "type": _types.from_sql(row.data_type, row.character_maximum_length),
                "nullable": row.is_nullable == "YES",
                "default": None if row.is_identity == "YES" else row.column_default,
                "autoincrement": row.is_identity == "YES"
                or (row.column_default or "").startswith("nextval("),
                "comment": row.column_comment,
            }
            | _identity_of(row)
            for row in _rows(connection, sql, *_place(connection, table_name, schema))
        ]

    @_cached
    def get_pk_constraint(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> Facts:
        keys = _keys(connection, _place(connection, table_name, schema), "PRIMARY KEY")
        name, columns = next(iter(keys.items()), (None, []))
        return {"name": name, "constrained_columns": columns}

    @_cached
    def get_unique_constraints(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> list[Facts]:
        keys = _keys(connection, _place(connection, table_name, schema), "UNIQUE")
        # A unique index is such a constraint, so each is listed as both.
        return [
            {"name": name, "column_names": columns, "duplicates_index": name}
            for name, columns in keys.items()
        ]

    @_cached
    def get_check_constraints(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> list[Facts]:
        sql = f"""SELECT constraint_name, check_clause FROM information_schema.table_constraints
            JOIN information_schema.check_constraints
              USING (constraint_catalog, constraint_schema, constraint_name)
            WHERE {AT_PLACE} AND constraint_type = 'CHECK' ORDER BY 1"""
        rows = _rows(connection, sql, *_place(connection, table_name, schema))
        return [{"name": name, "sqltext": condition} for name, condition in rows]

    @_cached
    def get_foreign_keys(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> list[Facts]:
        place = _place(connection, table_name, schema)
        sql = "FROM system.foreign_keys WHERE schema_name = ? AND table_name = ? ORDER BY name"
        unnamed = ("temp", self.default_schema_name) if schema is None else ()
        return [
            {
                "name": row.name,
                "constrained_columns": _split_names(row.columns),
                "referred_schema": None
                if row.parent_schema_name in unnamed
                else row.parent_schema_name,
                "referred_table": row.parent_table,
                "referred_columns": _split_names(row.parent_columns),
                "options": {},
            }
            for row in _rows(connection, sql, _own_schema(place), place[2])
        ]

    @_cached
    def get_indexes(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> list[Facts]:
        """SQLAlchemy has no form for join and aggregate indexes."""
        place = _place(connection, table_name, schema)
        unique = _keys(connection, place, "UNIQUE")
        sql = (
            "SELECT name, indexed_column FROM system.indexes "
            "WHERE schema_name = ? AND table_name = ? AND kind = 'bitmap'"
        )
        indexes = unique.copy()
        for name, column in _rows(connection, sql, _own_schema(place), place[2]):
            indexes.setdefault(name, []).append(_split_names(column)[-1])
        return [
            {"name": name, "column_names": columns, "unique": name in unique}
            for name, columns in sorted(indexes.items())
        ]

    @_cached
    def get_table_options(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: object
    ) -> Facts:
        place = _place(connection, table_name, schema)
        sql = """SELECT nullif(sort_key, primary_key), partition_by, cluster_by FROM system.tables
            WHERE schema_name = ? AND name = ?"""
        return {
            f"starbit_{option}": literal_column(keys)
            for row in _rows(connection, sql, _own_schema(place), place[2])
            for option, keys in zip(("order_by", "partition_by", "cluster_by"), row, strict=True)
            if keys is not None
        }
