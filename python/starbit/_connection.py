"""The connection of DB-API 2.0."""

import contextlib
import os
import pathlib
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

from starbit import _errors, _frames, _native, _progress
from starbit._cursor import Cursor, Parameters

Path = str | os.PathLike[str]

CACHED_STATEMENTS = 256
MAX_CACHED_CHARACTERS = 1 << 16

_shared: weakref.WeakValueDictionary[object, _native.Database] = weakref.WeakValueDictionary()


def encode_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise _errors.ProgrammingError("a path cannot hold a NUL character")
    return encoded


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _option_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        return ",".join(map(_quoted, value))
    if isinstance(value, Mapping):
        return ",".join(f"{_quoted(name)}={kind}" for name, kind in value.items())
    return str(value)


def connect(
    path: Path | None = None,
    *,
    read_only: bool = False,
    create: bool = True,
    cache_bytes: int = 0,
    lock_timeout: float = 30.0,
    share_caches: bool = False,
    show_progress: bool | None = None,
) -> "Connection":
    """Opens the database in the directory `path`, or at an s3:// URL.

    Without a path, or with ":memory:", it is a new one that is removed when it closes.
    `cache_bytes` bounds the caches, where 0 is a quarter of the memory. `lock_timeout` is the
    seconds that a write waits for another writer. With `share_caches`, it shares those of any open
    connection that was made with the same arguments. Unless `show_progress` says otherwise, a long
    statement shows its progress in a terminal or a notebook.
    """
    database = open_database(path, read_only, create, cache_bytes, lock_timeout)
    if share_caches and path is not None and path != ":memory:":
        place = path if _native.is_url(encode_path(path)) else pathlib.Path(path).resolve()
        key = (place, database.snapshot().database_id, read_only, cache_bytes, lock_timeout)
        database = _shared.setdefault(key, database)
    return Connection(database, show_progress=show_progress)


def open_database(
    path: Path | None, read_only: bool, create: bool, cache_bytes: int, lock_timeout: float
) -> _native.Database:
    if cache_bytes < 0 or not lock_timeout >= 0:
        raise _errors.ProgrammingError("cache_bytes and lock_timeout cannot be negative")
    encoded = None if path is None or path == ":memory:" else encode_path(path)
    timeout_ms = int(min(lock_timeout * 1000, 2**32 - 1))
    return _native.open(encoded, read_only, create, cache_bytes, timeout_ms)


class Connection:
    """Each statement commits unless a transaction was begun. Threads may share a connection, and
    then take turns; to run at once, give each a duplicate().
    """

    def __init__(
        self,
        database: _native.Database,
        snapshot: _native.Snapshot | None = None,
        *,
        show_progress: bool | None = None,
    ) -> None:
        self._database: _native.Database | None = database
        self._snapshot = snapshot
        self._connection: _native.Connection | None = (snapshot or database).connect()
        self._shows_progress = _progress.is_watched() if show_progress is None else show_progress
        self._waiting = (
            _progress.Progress(self._connection.progress)
            if self._shows_progress
            else contextlib.nullcontext()
        )
        self._statements: dict[str, _native.Statement] = {}
        self._cursors: set[weakref.ref[Cursor]] = set()

    def cursor(self) -> Cursor:
        self._open()
        cursor = Cursor(self)
        self._cursors.add(weakref.ref(cursor, self._cursors.discard))
        return cursor

    def execute(self, sql: str, parameters: Parameters | None = None) -> Cursor:
        """Cursor.execute on a new cursor."""
        return self.cursor().execute(sql, parameters)

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> Cursor:
        """Cursor.executemany on a new cursor."""
        return self.cursor().executemany(sql, parameter_sets)

    def append(self, table: str, data: object, *, create: bool = False) -> int:
        """Adds the rows of an Arrow-compatible table or stream, or of a dict of columns, as one
        statement, and returns their count. Columns are matched by name. With `create`, a missing
        table is made with the names and types of `data`.
        """
        with self._waiting:
            return self._open().write(table, _frames.to_capsule(data), False, create)

    def overwrite(self, table: str, data: object, *, create: bool = False) -> int:
        """Like append, but the rows replace all others. Readers see the old rows or the new."""
        with self._waiting:
            return self._open().write(table, _frames.to_capsule(data), True, create)

    def register(self, name: str, data: object) -> None:
        """Makes a temporary view that reads what append would take, in place. A stream is read to
        its end at once.
        """
        self._open().register(name, _frames.to_capsule(data))

    def unregister(self, name: str) -> None:
        """Drops such a view, and lets go of its data."""
        self._open().unregister(name)

    def load(self, table: str, *files: Path, **options: object) -> int:
        """Loads files as COPY does, with its options, and returns the count of rows."""
        texts = [(name, _option_text(value)) for name, value in options.items()]
        with self._waiting:
            return self._open().load(table, [encode_path(file) for file in files], texts)

    def cluster_by(self, table: str, *keys: str) -> None:
        """Orders the table's new parts by these columns and join indexes, or with none no longer
        so. `OPTIMIZE TABLE` then puts the stored rows in that order.
        """
        self._open().cluster_by(table, list(keys))

    def begin(self) -> None:
        self._open().begin()

    def commit(self) -> None:
        """Does nothing outside a transaction."""
        self._open().finish(True)

    def rollback(self) -> None:
        """Does nothing outside a transaction."""
        self._open().finish(False)

    @property
    def in_transaction(self) -> bool:
        return self._open().in_transaction()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Self]:
        """Commits at the end of the block, or rolls back if it raises."""
        self.begin()
        try:
            yield self
        except BaseException:
            self.rollback()
            raise
        self.commit()

    def duplicate(self) -> "Connection":
        """Another connection that shares this one's caches, with default settings."""
        return self._sibling(self._snapshot)

    def snapshot(self) -> "Connection":
        """A read-only connection to the newest commit, which later writes do not change."""
        return self._sibling(self._snapshot or self._open_database().snapshot())

    def check(self) -> list[str]:
        """Verifies every checksum and index, and returns the problems."""
        return self._open_database().check()

    def sync_to(self, path: Path) -> None:
        """Creates or updates a copy of the newest commit, as `starbit sync` does."""
        self._open_database().sync_to(encode_path(path))

    def interrupt(self) -> None:
        """Cancels the running statement and all unfinished results. For any thread."""
        self._open().interrupt()

    def progress(self) -> Mapping[str, int]:
        """Cursor.stats of the newest statement, while it runs. For any thread."""
        return self._open().progress()

    def close(self) -> None:
        """Rolls back an open transaction, and closes the cursors."""
        connection, self._connection = self._connection, None
        for reference in self._cursors.copy():
            if cursor := reference():
                cursor.close()
        self._database = self._snapshot = None
        self._waiting = contextlib.nullcontext()
        if connection is not None:
            connection.finish(False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        """Commits an open transaction unless the block raised, and closes the connection."""
        with contextlib.closing(self):
            if kind is None and self._connection is not None:
                self.commit()

    def _open(self) -> _native.Connection:
        if (connection := self._connection) is None:
            raise _errors.InterfaceError("the connection is closed")
        return connection

    def _open_database(self) -> _native.Database:
        if (database := self._database) is None:
            raise _errors.InterfaceError("the connection is closed")
        return database

    def _sibling(self, snapshot: _native.Snapshot | None) -> "Connection":
        return Connection(self._open_database(), snapshot, show_progress=self._shows_progress)

    def _prepared(self, sql: str) -> _native.Statement:
        statement = self._statements.get(sql)
        if statement is None:
            statement = self._open().prepare(sql)
            if len(self._statements) >= CACHED_STATEMENTS:
                self._statements.clear()
            if len(sql) <= MAX_CACHED_CHARACTERS:
                self._statements[sql] = statement
        return statement

    def _run(self, sql: str, parameters: Parameters | None) -> _native.Rows:
        if parameters is None:
            return self._open().run_script(sql)
        return self._open().query(self._prepared(sql), parameters)
