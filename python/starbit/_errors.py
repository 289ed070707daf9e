"""The exceptions of DB-API 2.0, and two finer ones."""

import builtins


class Warning(builtins.Warning):
    """A statement assumed something or left something out, such as a bad row of a file."""


class Error(Exception):
    """The base of all of Starbit's errors. Those of the engine have their message's parts too."""

    kind: str | None = None
    """Finer than the class: "syntax", "constraint" or "locked"."""
    cause: str | None = None
    remedy: str | None = None
    position: tuple[int, int] | None = None
    """The line and column in the statement, from 1."""


class InterfaceError(Error):
    """A connection or cursor was used after it was closed."""


class DatabaseError(Error):
    """The base of the engine's errors. Raised itself for a damaged file."""


class DataError(DatabaseError):
    """A value does not fit its type."""


class OperationalError(DatabaseError):
    """The state of the database or of the system forbids it."""


class IntegrityError(DatabaseError):
    """Rows break a key, NOT NULL or a declared length."""


class InternalError(DatabaseError):
    """A bug in Starbit."""


class ProgrammingError(DatabaseError):
    """The statement, its parameters or its data are wrong."""


class NotSupportedError(DatabaseError):
    """Starbit lacks the feature."""


class TransactionConflictError(OperationalError):
    """A table that the transaction read has changed. Roll back and run it again."""


class QueryCancelledError(OperationalError):
    """The statement was interrupted, or passed its timeout."""
