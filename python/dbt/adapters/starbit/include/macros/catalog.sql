{# What is in the database. Temporary tables are in the schema `temp`. #}

{% macro starbit_text(text) -%}
  '{{ text | replace("'", "''") }}'
{%- endmacro %}

{% macro starbit_is_in(schema) -%}
  lower(if(table_catalog = 'temp', 'temp', table_schema)) = lower({{ starbit_text(schema) }})
{%- endmacro %}

{% macro starbit__list_schemas(database) %}
  {{ return(run_query("select schema_name from information_schema.schemata where catalog_name <> 'temp'")) }}
{% endmacro %}

{% macro starbit__check_schema_exists(information_schema, schema) %}
  {{ return(run_query("select count(*) from information_schema.schemata where lower(schema_name) = lower("
                      ~ starbit_text(schema) ~ ")")) }}
{% endmacro %}

{% macro starbit__list_relations_without_caching(schema_relation) %}
  {% set sql %}
    select {{ starbit_text(schema_relation.database) }}, table_name, table_schema,
      if(table_type = 'VIEW', 'view', 'table')
    from information_schema.tables where {{ starbit_is_in(schema_relation.schema) }}
  {% endset %}
  {{ return(run_query(sql)) }}
{% endmacro %}

{% macro starbit__get_columns_in_relation(relation) %}
  {% set sql %}
    select column_name, data_type, character_maximum_length, numeric_precision, numeric_scale
    from information_schema.columns
    where {{ starbit_is_in(relation.schema) }} and lower(table_name) = lower({{ starbit_text(relation.identifier) }})
    order by ordinal_position
  {% endset %}
  {{ return(sql_convert_columns_in_relation(run_query(sql) if execute else [])) }}
{% endmacro %}

{% macro starbit__get_catalog(information_schema, schemas) %}
  {% set sql %}
    select {{ starbit_text(information_schema.database) }} as table_database, table_schema, table_name,
      table_type, table_comment, column_name, ordinal_position as column_index, data_type as column_type,
      column_comment, cast(null as varchar) as table_owner
    from information_schema.tables
    join information_schema.columns using (table_catalog, table_schema, table_name)
    where false {% for schema in schemas %} or {{ starbit_is_in(schema) }} {% endfor %}
    order by table_schema, table_name, column_index
  {% endset %}
  {{ return(run_query(sql)) }}
{% endmacro %}

{% macro starbit__alter_relation_comment(relation, comment) %}
  comment on {{ relation.type }} {{ relation }} is {{ starbit_text(comment) }}
{% endmacro %}

{% macro starbit__alter_column_comment(relation, columns) %}
  {% for name, column in columns.items() %}
    comment on column {{ relation }}.{{ adapter.quote(name) }} is {{ starbit_text(column.description) }};
  {% endfor %}
{% endmacro %}

{% macro starbit__apply_grants(relation, grant_config, should_revoke) %}
  {% if grant_config %}
    {{ exceptions.warn("Starbit has no users, so the grants of " ~ relation ~ " have no effect") }}
  {% endif %}
{% endmacro %}
