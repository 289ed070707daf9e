"""A profile's settings, and a connection for each of dbt's threads."""

import contextlib
import dataclasses
import os
import pathlib
import re
from collections.abc import Iterator
from typing import Any

from dbt.adapters.contracts.connection import (
    AdapterResponse,
    Connection,
    ConnectionState,
    Credentials,
)
from dbt.adapters.exceptions import FailedToConnectError
from dbt.adapters.sql import SQLConnectionManager
from dbt_common.exceptions import DbtDatabaseError

import starbit

BARE_COMMIT = re.compile(
    r"\s*(/\*((?!\*/).)*\*/)?\s*commit\s*;?\s*(/\*((?!\*/).)*\*/)?[\s;]*", re.DOTALL | re.IGNORECASE
)


class StaleReadError(DbtDatabaseError):
    """The first write of a transaction was refused."""


@dataclasses.dataclass
class StarbitCredentials(Credentials):
    database: str = ""  # By default as current_database() gives it.
    schema: str = "main"
    path: str = ""
    read_only: bool = False
    # The threads take turns to write, and a model can take long.
    lock_timeout: float = 86_400
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        name = pathlib.Path(self.path.partition("?")[0]).name
        self.database = self.database or name[:1] + name[1:].partition(".")[0]

    @property
    def type(self) -> str:
        return "starbit"

    @property
    def unique_field(self) -> str:
        return self.path

    def _connection_keys(self) -> tuple[str, ...]:
        return "path", "database", "schema", "read_only", "lock_timeout", "settings"


def _connect(profile: StarbitCredentials) -> starbit.Connection:
    if profile.path in ("", ":memory:"):
        raise FailedToConnectError("the profile needs a `path`: the directory of the database")
    handle = starbit.connect(
        os.path.expanduser(profile.path),  # noqa: PTH111, as a Path would spoil a URL.
        read_only=profile.read_only,
        lock_timeout=profile.lock_timeout,
        share_caches=True,
        show_progress=False,
    )
    for name, value in {"intervals_as_text": "off", **profile.settings}.items():
        name, value = name.replace('"', '""'), str(value).replace("'", "''")
        handle.execute(f"SET \"{name}\" = '{value}'")
    return handle


class StarbitConnectionManager(SQLConnectionManager):
    TYPE = "starbit"

    # dbt closes a connection after each model. This one keeps the caches meanwhile.
    _kept: starbit.Connection | None = None

    @classmethod
    def open(cls, connection: Connection) -> Connection:
        if connection.state == ConnectionState.OPEN:
            return connection
        try:
            connection.handle = _connect(connection.credentials)
        except starbit.Error as error:
            connection.handle, connection.state = None, ConnectionState.FAIL
            raise FailedToConnectError(str(error)) from error
        connection.state = ConnectionState.OPEN
        cls._kept = connection.handle.duplicate()
        return connection

    def cleanup_all(self) -> None:
        super().cleanup_all()
        type(self)._kept = None

    def add_query(self, sql: str, *arguments: Any, **options: Any) -> Any:  # noqa: ANN401
        """dbt counts on what PostgreSQL does: a COMMIT outside a transaction is harmless, and a
        write goes on although a table that was read before has changed.
        """
        handle = self.get_thread_connection().handle
        if BARE_COMMIT.fullmatch(sql) and not handle.in_transaction:
            sql = "SELECT 1"
        try:
            return super().add_query(sql, *arguments, **options)
        except StaleReadError:
            handle.execute("COMMIT; BEGIN")  # It had written only temporary tables, which stay.
            return super().add_query(sql, *arguments, **options)

    def cancel(self, connection: Connection) -> None:
        connection.handle.interrupt()

    @classmethod
    def get_response(cls, cursor: starbit.Cursor) -> AdapterResponse:
        if cursor.rowcount < 0:
            return AdapterResponse(_message="OK", code="OK")
        return AdapterResponse(
            _message=f"OK {cursor.rowcount}", code="OK", rows_affected=cursor.rowcount
        )

    @classmethod
    def data_type_code_to_name(cls, type_code: str) -> str:
        return type_code

    @contextlib.contextmanager
    def exception_handler(self, sql: str) -> Iterator[None]:
        try:
            yield
        except starbit.Error as error:
            conflicts = isinstance(error, starbit.TransactionConflictError)
            if conflicts and self.get_thread_connection().handle.in_transaction:
                raise StaleReadError(str(error)) from error
            self.rollback_if_open()
            raise DbtDatabaseError(str(error)) from error
