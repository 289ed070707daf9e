"""Keys to an object store that a program supplies itself."""

import dataclasses
import datetime
from collections.abc import Callable

from starbit import _native


@dataclasses.dataclass(frozen=True)
class Credentials:
    """They are asked for again shortly before they expire, and whenever the store refuses them."""

    access_key_id: str
    secret_access_key: str = dataclasses.field(repr=False)
    session_token: str | None = dataclasses.field(default=None, repr=False)
    expires: datetime.datetime | None = None


_callbacks: list[Callable[[str], Credentials | None]] = []


def set_credentials(callback: Callable[[str], Credentials | None] | None) -> None:
    """Makes this process ask `callback` for the keys to a bucket. It may be called from any thread,
    and return None to leave the keys to the environment.
    """
    _callbacks[:] = [] if callback is None else [callback]
    _native.ask_python_for_keys(callback is not None)


def ask(bucket: str) -> tuple[str, str, str, int | None] | None:
    keys = next((callback(bucket) for callback in _callbacks), None)
    if keys is None:
        return None
    if not isinstance(keys, Credentials):
        raise TypeError("it must return starbit.Credentials or None")
    expires = None if keys.expires is None else int(keys.expires.timestamp())
    return str(keys.access_key_id), str(keys.secret_access_key), keys.session_token or "", expires
