import os

import pytest

os.environ["DO_NOT_TRACK"] = "1"
os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"

collect_ignore = ["sqlalchemy_suite"]


@pytest.fixture(scope="class")
def dbt_profile_target(tmp_path_factory):
    return {"type": "starbit", "path": str(tmp_path_factory.mktemp("dbt") / "db"), "threads": 4}
