"""The dialect of SQLAlchemy 1.4 and 2.x for `starbit:///path`."""

from starbit.sqlalchemy._dialect import StarbitDialect

__all__ = ["StarbitDialect"]
