"""Where Starbit's SQL differs from what SQLAlchemy writes by default."""

import datetime
from typing import Any

from sqlalchemy import schema, types
from sqlalchemy.sql import compiler, elements, expression

SERIALS = {"SMALLINT": "SMALLSERIAL", "INTEGER": "SERIAL", "BIGINT": "BIGSERIAL"}


class Preparer(compiler.IdentifierPreparer):
    reserved_words = compiler.RESERVED_WORDS | {
        "anti",
        "asof",
        "by",
        "describe",
        "exists",
        "fetch",
        "glob",
        "lateral",
        "pivot",
        "positional",
        "qualify",
        "returning",
        "semi",
        "tablesample",
        "unpivot",
        "window",
        "with",
    }


class StatementCompiler(compiler.SQLCompiler):
    def _pair(self, binary: elements.BinaryExpression, options: dict[str, Any]) -> tuple[str, str]:
        return self.process(binary.left, **options), self.process(binary.right, **options)

    def limit_clause(self, select: expression.Select, **options: object) -> str:
        clauses = {"LIMIT": select._limit_clause, "OFFSET": select._offset_clause}
        return "".join(
            f"\n {word} {self.process(clause, **options)}"
            for word, clause in clauses.items()
            if clause is not None
        )

    def get_select_precolumns(self, select: expression.Select, **options: object) -> str:
        if keys := ", ".join(self.process(key, **options) for key in select._distinct_on):
            return f"DISTINCT ON ({keys}) "
        return "DISTINCT " if select._distinct else ""

    def visit_bitwise_xor_op_binary(
        self, binary: elements.BinaryExpression, operator: object, **options: object
    ) -> str:
        return "xor({}, {})".format(*self._pair(binary, options))

    def for_update_clause(self, select: expression.Select, **options: object) -> str:
        """Transactions are serializable without it."""
        return ""

    def returning_clause(
        self, statement: expression.UpdateBase, columns: list[Any], **options: object
    ) -> str:
        if options:
            return str(super().returning_clause(statement, columns, **options))
        # SQLAlchemy 1.4 leaves this to the dialect.
        labelled = (
            self._label_returning_column(statement, one)
            for one in expression._select_iterables(columns)
        )
        return "RETURNING " + ", ".join(labelled)

    def update_from_clause(
        self,
        statement: expression.Update,
        table: object,
        others: list[Any],
        hints: object,
        **options: object,
    ) -> str:
        options["asfrom"] = True
        return "FROM " + ", ".join(self.process(other, **options) for other in others)

    def delete_extra_from_clause(
        self,
        statement: expression.Delete,
        table: object,
        others: list[Any],
        hints: object,
        **options: object,
    ) -> str:
        options["asfrom"] = True
        return "USING " + ", ".join(self.process(other, **options) for other in others)

    def visit_empty_set_expr(self, element_types: list[object], **options: object) -> str:
        return f"SELECT {', '.join('NULL' for _ in element_types or [None])} WHERE false"

    def visit_sequence(self, sequence: schema.Sequence, **options: object) -> str:
        return "nextval('" + str(self.preparer.format_sequence(sequence)).replace("'", "''") + "')"

    def visit_now_func(self, function: object, **options: object) -> str:
        return "now()"

    def visit_aggregate_strings_func(self, function: expression.Function, **options: object) -> str:
        return f"string_agg{self.function_argspec(function, **options)}"

    def visit_floordiv_binary(
        self, binary: elements.BinaryExpression, operator: object, **options: object
    ) -> str:
        is_whole = all(isinstance(side.type, types.Integer) for side in (binary.left, binary.right))
        return ("{} // {}" if is_whole else "floor({} / {})").format(*self._pair(binary, options))

    def visit_ilike_op_binary(
        self, binary: elements.BinaryExpression, operator: object, **options: object
    ) -> str:
        sql = "{} ILIKE {}".format(*self._pair(binary, options))
        escape = binary.modifiers.get("escape")
        return (
            sql
            if escape is None
            else f"{sql} ESCAPE {self.render_literal_value(escape, types.String())}"
        )

    def visit_regexp_match_op_binary(
        self, binary: elements.BinaryExpression, operator: object, **options: object
    ) -> str:
        return "regexp_matches({}, {}{})".format(*self._pair(binary, options), self._flags(binary))

    def visit_not_regexp_match_op_binary(
        self, binary: elements.BinaryExpression, operator: object, **options: object
    ) -> str:
        return "NOT " + self.visit_regexp_match_op_binary(binary, operator, **options)

    def visit_regexp_replace_op_binary(
        self, binary: elements.BinaryExpression, operator: object, **options: object
    ) -> str:
        return "regexp_replace({}, {}{})".format(*self._pair(binary, options), self._flags(binary))

    def _flags(self, binary: elements.BinaryExpression) -> str:
        flags = binary.modifiers.get("flags")
        return "" if flags is None else ", " + self.render_literal_value(flags, types.String())

    def visit_json_getitem_op_binary(
        self, binary: elements.BinaryExpression, operator: object, **options: object
    ) -> str:
        sides = self._pair(binary, options)
        if isinstance(binary.type, types.JSON):
            return "({} -> {})".format(*sides)
        return "CAST(({} ->> {}) AS {})".format(*sides, binary.type.compile(self.dialect))

    visit_json_path_getitem_op_binary = visit_json_getitem_op_binary

    def render_literal_value(self, value: object, type_: types.TypeEngine) -> str:
        if isinstance(value, datetime.datetime) and isinstance(type_, types.Date):
            value = value.date()
        if isinstance(value, datetime.datetime):
            return (
                f"{'TIMESTAMP' if value.tzinfo is None else 'TIMESTAMPTZ'} '{value.isoformat(' ')}'"
            )
        if isinstance(value, datetime.date | datetime.time):
            return f"{'DATE' if isinstance(value, datetime.date) else 'TIME'} '{value.isoformat()}'"
        if isinstance(value, bytes):
            return "BLOB '" + "".join(f"\\x{byte:02X}" for byte in value) + "'"
        return str(super().render_literal_value(value, type_))


class SchemaCompiler(compiler.DDLCompiler):
    def get_column_specification(self, column: schema.Column, **options: object) -> str:
        has_own = column.identity is not None or column.server_default is not None
        is_sequence = isinstance(column.default, schema.Sequence)
        has_own |= column.default is not None and not (is_sequence and column.default.optional)
        serial = SERIALS.get(column.type.compile(self.dialect))
        if column is column.table._autoincrement_column and serial and not has_own:
            return f"{self.preparer.format_column(column)} {serial} NOT NULL"
        return str(super().get_column_specification(column, **options))

    def post_create_table(self, table: schema.Table) -> str:
        given = table.dialect_options["starbit"]
        sql = ""
        for option in ("order_by", "partition_by", "cluster_by"):
            if (keys := given[option]) is not None:
                listed = keys if isinstance(keys, list | tuple) else [keys]
                sql += f" {option.replace('_', ' ').upper()} ({', '.join(map(self._key, listed))})"
        return sql

    def _key(self, key: str | elements.ClauseElement) -> str:
        if isinstance(key, str):
            return str(self.preparer.quote(key))
        return str(self.sql_compiler.process(key, include_table=False, literal_binds=True))
