"""What dbt asks of a database in Python. The macros in include/ have its SQL."""

import dataclasses
from typing import TYPE_CHECKING, ClassVar

from dbt.adapters.base import BaseRelation, Column, ConstraintSupport, available
from dbt.adapters.contracts.relation import Policy
from dbt.adapters.sql import SQLAdapter
from dbt_common.contracts.constraints import ConstraintType

from dbt.adapters.starbit.connections import StarbitConnectionManager

if TYPE_CHECKING:
    import agate


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class StarbitRelation(BaseRelation):
    include_policy: Policy = dataclasses.field(default_factory=lambda: Policy(database=False))
    require_alias: bool = False

    def quoted(self, identifier: str) -> str:
        return str(SQLAdapter.quote(identifier))


class StarbitColumn(Column):
    TYPE_LABELS: ClassVar = {"STRING": "VARCHAR", "FLOAT": "DOUBLE"}

    @property
    def data_type(self) -> str:
        return f"{self.dtype}({self.char_size})" if self.char_size else str(self.dtype)

    def is_float(self) -> bool:
        return self.dtype.upper() in ("FLOAT", "DOUBLE")

    def is_integer(self) -> bool:
        return bool(self.dtype.upper().endswith(("INT", "INTEGER")))

    def is_numeric(self) -> bool:
        return bool(self.dtype.upper().startswith(("DECIMAL", "NUMERIC")))

    def can_expand_to(self, other_column: Column) -> bool:
        """A VARCHAR without a length holds any text."""
        return bool(self.char_size and super().can_expand_to(other_column))


class StarbitAdapter(SQLAdapter):
    ConnectionManager = StarbitConnectionManager
    Relation = StarbitRelation
    Column = StarbitColumn

    CONSTRAINT_SUPPORT: ClassVar = dict.fromkeys(ConstraintType, ConstraintSupport.ENFORCED)

    @classmethod
    def date_function(cls) -> str:
        return "now()"

    @classmethod
    def convert_number_type(cls, agate_table: "agate.Table", col_idx: int) -> str:
        values = agate_table.columns[col_idx].values_without_nulls()
        if all(value.is_finite() and value.as_tuple().exponent >= 0 for value in values):
            return cls.convert_integer_type(agate_table, col_idx)
        return "double"

    @classmethod
    def convert_integer_type(cls, agate_table: "agate.Table", col_idx: int) -> str:
        largest = max(map(abs, agate_table.columns[col_idx].values_without_nulls()), default=0)
        return "integer" if largest < 2**31 else "bigint" if largest < 2**63 else "decimal(38, 0)"

    def valid_incremental_strategies(self) -> list[str]:
        return ["append", "delete+insert", "merge", "microbatch"]

    @available
    def insert_rows(self, sql: str, table: "agate.Table") -> None:
        """Runs `sql` for all rows, which become one part."""
        with self.connections.exception_handler(sql):
            self.connections.get_thread_connection().handle.executemany(sql, map(tuple, table.rows))
