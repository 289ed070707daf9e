"""What the suite may expect. A test needs these, and is skipped with the reason where one lacks."""

from sqlalchemy.testing import exclusions, requirements

# Beyond what the suite expects of every database.
HAS = """
    autocommit check_constraint_reflection comment_reflection comment_reflection_full_unicode
    create_or_replace_view create_table_as create_temp_table_as cross_schema_fk_reflection ctes
    ctes_with_update_delete ctes_with_values date_historic datetime_historic datetime_interval
    datetime_literals datetime_timezone datetime_timezone_historic default_schema_name_switch
    delete_from fetch_expression fetch_first fetch_no_order_by
    float_or_double_precision_behaves_generically foreign_key_constraint_name_reflection
    has_temp_table identity_columns identity_columns_standard index_ddl_if_exists
    indexes_check_column_order infinity_floats inline_check_constraint_reflection isolation_level
    json_type legacy_unconditional_json_extract reflect_table_options
    nvarchar_types percent_schema_names precision_numerics_many_significant_digits
    precision_numerics_retains_significant_digits reflects_pk_names regexp_match regexp_replace
    schema_create_delete server_defaults skip_autocommit_rollback supports_bitwise_and
    supports_bitwise_not supports_bitwise_or supports_bitwise_shift supports_bitwise_xor
    supports_distinct_on table_ddl_if_exists table_value_constructor temp_table_comment_reflection
    temp_table_names temporary_views timestamp_microseconds tuple_in unicode_ddl update_from
    unique_constraints_reflect_as_index unique_index_reflect_as_unique_constraints
    uuid_data_type views window_functions window_range window_range_numeric
    window_range_non_numeric
"""

LACKS = {
    "arrays": "array_type",
    "collations": "column_collation_reflection order_by_collation",
    "comments on constraints": "constraint_comment_reflection",
    "computed columns": "computed_columns",
    "defaults that keep their expression": "expression_server_defaults",
    "FETCH with PERCENT or WITH TIES": "fetch_percent fetch_ties fetch_offset_with_options",
    "indexes on expressions, or with included columns": "indexes_with_expressions "
    "reflect_indexes_with_expressions index_reflects_included_columns",
    "materialized views": "materialized_views materialized_views_reflect_pk",
    "referential actions": "foreign_key_constraint_option_reflection_ondelete "
    "foreign_key_constraint_option_reflection_onupdate "
    "fk_constraint_option_reflection_ondelete_restrict "
    "fk_constraint_option_reflection_ondelete_noaction "
    "fk_constraint_option_reflection_onupdate_restrict",
    "keys that repeat a column": "repeated_column_foreign_keys repeated_remote_col_foreign_keys",
    "row ids": "dbapi_lastrowid",
    "savepoints": "savepoints",
    "tables without columns": "reflect_tables_no_columns",
    "TIME WITH TIME ZONE": "time_timezone",
    "two-phase commit": "two_phase_transactions",
}


class Requirements(requirements.SuiteRequirements):
    def get_isolation_levels(self, config):
        return {"default": "SERIALIZABLE", "supported": ["AUTOCOMMIT", "SERIALIZABLE"]}


for name in HAS.split():
    setattr(Requirements, name, property(lambda _: exclusions.open()))
for feature, names in LACKS.items():
    closed = exclusions.skip_if(lambda: True, f"Starbit has no {feature}")
    for name in names.split():
        setattr(Requirements, name, property(lambda _, closed=closed: closed))
