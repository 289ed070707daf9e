"""The parameters that the extension does not convert by itself."""

import datetime
import operator
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from typing import Any, SupportsIndex

from starbit._errors import DataError, ProgrammingError

MAX_DIGITS = 38
MICROSECOND = datetime.timedelta(microseconds=1)
EPOCH = datetime.datetime(1970, 1, 1)


def _by_name(parameters: Mapping[object, object], names: Sequence[str]) -> tuple[object, ...]:
    values = {str(name).lower(): value for name, value in parameters.items()}
    if missing := [f"${name}" for name in names if name.lower() not in values]:
        raise ProgrammingError(f"no value was given for {', '.join(missing)}")
    return tuple(values[name.lower()] for name in names)


def as_tuple(parameters: object, names: Sequence[str]) -> tuple[object, ...]:
    """Refuses the iterables that are likely mistakes, such as a string for a list of one."""
    if names and isinstance(parameters, Mapping):
        return _by_name(parameters, names)
    if isinstance(parameters, str | bytes | Mapping | Set) or not isinstance(parameters, Iterable):
        raise ProgrammingError(
            f"parameters must be a list or tuple of values, not {type(parameters).__name__}"
        )
    return tuple(parameters)


def _decimal_parts(value: Decimal) -> tuple[str, int, int, int]:
    sign, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise DataError(f"a DECIMAL cannot be {value}")
    if max(len(digits) + max(exponent, 0), -exponent) > MAX_DIGITS:
        raise DataError(f"a DECIMAL has at most {MAX_DIGITS} digits, and {value} has more")
    whole = int(Decimal((sign, digits, max(exponent, 0))))
    return "DECIMAL", whole >> 64, whole % 2**64, max(-exponent, 0)


def _from_datetime(value: datetime.datetime) -> object:
    if getattr(value, "nanosecond", 0):
        raise DataError(f"{value} has nanoseconds; round it to microseconds")
    naive = datetime.datetime.combine(value.date(), value.time())
    offset = value.utcoffset()
    return naive if offset is None else ("TIMESTAMPTZ", (naive - EPOCH - offset) // MICROSECOND)


def _from_time(value: datetime.time) -> object:
    if value.tzinfo is not None:
        raise DataError(f"a TIME has no time zone, but {value} has")
    return "TIME", (datetime.datetime.combine(EPOCH, value) - EPOCH) // MICROSECOND


def _from_timedelta(value: datetime.timedelta) -> object:
    if getattr(value, "nanoseconds", 0):
        raise DataError(f"{value} has nanoseconds; round it to microseconds")
    return "INTERVAL", value.seconds * 10**6 + value.microseconds, value.days


def _from_numpy(numpy: Any, value: Any) -> object:  # noqa: ANN401
    if not isinstance(value, numpy.datetime64) or value.dtype == "datetime64[D]":
        return value.item()
    microseconds = value.astype("datetime64[us]")
    if microseconds != value and not numpy.isnat(value):
        raise DataError(f"{value} has nanoseconds; round it to microseconds")
    if isinstance(microseconds.item(), int):
        raise DataError(f"{value} is out of range for TIMESTAMP")
    return microseconds.item()


def simplify(value: object) -> object:
    """Returns a built-in value, or else the name of a SQL type and the parts of the value."""
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy and isinstance(value, numpy.generic) and value.dtype.kind in "biufM":
        value = _from_numpy(numpy, value)
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, Decimal):
        return _decimal_parts(value)
    if isinstance(value, datetime.datetime):
        return _from_datetime(value)
    if isinstance(value, datetime.time):
        return _from_time(value)
    if isinstance(value, datetime.timedelta):
        return _from_timedelta(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if (uuid := sys.modules.get("uuid")) and isinstance(value, uuid.UUID):
        return "UUID", value.bytes
    if isinstance(value, datetime.date):
        return datetime.date(value.year, value.month, value.day)
    if isinstance(value, SupportsIndex) and not isinstance(value, Iterable):
        number = operator.index(value)
        return number if -(2**63) <= number < 2**63 else _decimal_parts(Decimal(number))
    raise ProgrammingError(f"no SQL type holds a parameter of type {type(value).__name__}")
