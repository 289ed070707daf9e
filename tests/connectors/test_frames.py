import duckdb
import pandas
import pytest

import starbit

VALUES = [
    "1::TINYINT", "1::INTEGER", "1::UBIGINT", "true", "1.5::FLOAT", "1.5::DOUBLE",
    "19.99::DECIMAL(9,2)",
    "sum(1) OVER ()", "'a'", "DATE '2024-02-29'", "TIMESTAMP '2024-01-01 01:02:03'",
    "TIME '01:02:03'",
    "INTERVAL '1 month 2 days 3 seconds'", "'00000000-0000-0000-0000-000000000001'::UUID",
]  # fmt: skip


@pytest.mark.parametrize("rows", [1, 2])
def test_df_is_as_in_duckdb(rows):
    items = ", ".join(f"CASE WHEN k = 0 THEN {value} END AS c{i}" for i, value in enumerate(VALUES))
    sql = f"SELECT {items} FROM range({rows}) t(k) ORDER BY k"
    ours = starbit.connect().execute(f"SET intervals_as_text = off; {sql}").df()
    theirs = duckdb.sql(sql).df()
    assert ours.dtypes.to_dict() == theirs.dtypes.to_dict()
    pandas.testing.assert_frame_equal(ours.head(1), theirs.head(1))
    assert ours.isna().equals(theirs.isna())
