"""Starbit, an embeddable column store for star schemas. This package follows DB-API 2.0.

>>> import starbit
>>> starbit.connect().execute("SELECT ? + 1", [41]).fetchall()
[(42,)]
"""

from starbit import _native
from starbit._connection import Connection, connect
from starbit._credentials import Credentials, set_credentials
from starbit._cursor import Cursor
from starbit._errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    QueryCancelledError,
    TransactionConflictError,
    Warning,
)
from starbit._types import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)

__version__ = _native.version

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Connection",
    "Credentials",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "QueryCancelledError",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "TransactionConflictError",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "set_credentials",
    "threadsafety",
]
