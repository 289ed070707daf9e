"""Runs SQLAlchemy's own suite for dialects. Its plugin takes over pytest, so it has a run apart."""

import re
import tempfile

import pytest

pytest.register_assert_rewrite("sqlalchemy.testing.assertions")

from sqlalchemy.dialects import registry  # noqa: E402
from sqlalchemy.testing import provision  # noqa: E402
from sqlalchemy.testing.plugin.pytestplugin import *  # noqa: E402, F403

# The suite names the driver too.
registry.register("starbit.starbit", "starbit.sqlalchemy", "StarbitDialect")


FOLDER = tempfile.TemporaryDirectory()


@provision.generate_driver_url.for_db("starbit")
def place_database(url, driver, query):
    return url.set(database=FOLDER.name)


@provision.post_configure_engine.for_db("starbit")
def create_schemas(url, engine, follower_ident):
    with engine.begin() as connection:
        for name in ("test_schema", "test_schema_2"):
            connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {name}")


@provision.temp_table_keyword_args.for_db("starbit")
def temporary_table(config, engine):
    return {"prefixes": ["TEMPORARY"]}


@provision.set_default_schema_on_connection.for_db("starbit")
def use_schema(config, connection, name):
    connection.execute(f"USE {name}")


# The tests that ask for no requirement, by what Starbit lacks.
SKIPPED = {
    "CACHE for sequences": "IdentityReflectionTest.*test_reflect_identity$",
    "exact division of decimals": r"test_truediv_divisor\[.*numeric_(many_decimals|tiny_divisor)",
    "JSON numbers with more digits than a DOUBLE": r"JSONTest.*\[_decimal1\]",
    "row ids": "LastrowidTest.*test_last_inserted_id",
    "second isolation level": "test_dialect_user_setting_is_restored",
    "type for text of a fixed length": r"test_string_length_reflection\[CHAR",
}


@pytest.fixture(autouse=True)
def skip_what_lacks(request):
    for feature, pattern in SKIPPED.items():
        if re.search(pattern, request.node.nodeid):
            pytest.skip(f"Starbit has no {feature}")
