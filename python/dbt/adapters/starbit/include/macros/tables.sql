{# Making and changing tables. One is replaced in place, so the join indexes through it stay. #}

{% macro starbit_list(value) -%}
  {{ value if value is string else value | join(', ') }}
{%- endmacro %}

{% macro starbit_run_if_any(statements) %}
  {% if statements | trim %}
    {% call statement() %}{{ statements }}{% endcall %}
  {% endif %}
{% endmacro %}

{% macro starbit_table_clauses() %}
  {% for option in ['primary_key', 'order_by', 'partition_by'] if config.get(option) %}
    {{ option | replace('_', ' ') }} ({{ starbit_list(config.get(option)) }})
  {% endfor %}
{% endmacro %}

{% macro starbit__create_table_as(temporary, relation, sql) %}
  {{ config.get('sql_header') or '' }}
  {% set has_contract = not temporary and config.get('contract') and config.get('contract').enforced %}
  create or replace {{ 'temporary' if temporary }} table {{ relation.include(schema=not temporary) }}
  {% if has_contract %}
    {{ get_assert_columns_equivalent(sql) }}
    {{ get_table_columns_and_constraints() }}
  {% endif %}
  {{ starbit_table_clauses() if not temporary }}
  as (
    {{ get_select_subquery(sql) if has_contract else sql }}
  );
{% endmacro %}

{% macro starbit__make_temp_relation(base_relation, suffix) %}
  {{ return(base_relation.incorporate(path={'schema': 'temp', 'identifier': base_relation.identifier ~ suffix})) }}
{% endmacro %}

{% macro starbit__rename_relation(from_relation, to_relation) %}
  {% call statement('rename_relation') %}
    alter {{ from_relation.type or 'table' }} {{ from_relation }} rename to {{ adapter.quote(to_relation.identifier) }}
  {% endcall %}
{% endmacro %}

{% macro starbit__alter_column_type(relation, column_name, new_column_type) %}
  {% call statement('alter_column_type') %}
    alter table {{ relation }} alter column {{ adapter.quote(column_name) }} type {{ new_column_type }}
  {% endcall %}
{% endmacro %}

{% macro starbit__alter_relation_add_remove_columns(relation, add_columns, remove_columns) %}
  {% set sql %}
    {% for column in add_columns or [] %}
      alter table {{ relation }} add column {{ adapter.quote(column.name) }} {{ column.data_type }};
    {% endfor %}
    {% for column in remove_columns or [] %}
      alter table {{ relation }} drop column {{ adapter.quote(column.name) }} cascade;
    {% endfor %}
  {% endset %}
  {% do starbit_run_if_any(sql) %}
{% endmacro %}

{% macro starbit__create_csv_table(model, agate_table) %}
  {% set sql %}
    create or replace table {{ this }} (
      {% for name in agate_table.column_names %}
        {{ adapter.quote_seed_column(name | string, config.get('quote_columns')) }}
        {{ config.get('column_types', {}).get(name) or adapter.convert_type(agate_table, loop.index0) }}
        {{- ',' if not loop.last }}
      {% endfor %}
    ) {{ starbit_table_clauses() }}
  {% endset %}
  {% call statement('create_seed') %}{{ sql }}{% endcall %}
  {{ return(sql) }}
{% endmacro %}

{% macro starbit__reset_csv_table(model, full_refresh, old_relation, agate_table) %}
  {% if full_refresh %}
    {% do starbit_drop_indexes(old_relation) %}
    {{ return(create_csv_table(model, agate_table)) }}
  {% endif %}
  {{ return(default__reset_csv_table(model, false, old_relation, agate_table)) }}
{% endmacro %}

{% macro starbit__load_csv_rows(model, agate_table) %}
  {% set sql -%}
    insert into {{ this }} ({{ get_seed_column_quoted_csv(model, agate_table.column_names) }})
    values ({{ (['?'] * agate_table.column_names | length) | join(', ') }})
  {%- endset %}
  {% do adapter.insert_rows(sql, agate_table) %}
  {{ return(sql) }}
{% endmacro %}

{% macro starbit__get_binding_char() %}{{ return('?') }}{% endmacro %}
