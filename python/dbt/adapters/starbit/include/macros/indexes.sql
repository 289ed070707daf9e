{# The configs `indexes`, `join_indexes`, `aggregate_indexes` and `cluster_by`. #}

{# Before a rebuild. A model that declares no index keeps those that were made by other means. #}
{% macro starbit_drop_indexes(relation) %}
  {% if config.get('indexes') or config.get('join_indexes') or config.get('aggregate_indexes') %}
    {% set sql %}
      select distinct name from system.indexes
      where lower(schema_name) = lower({{ starbit_text(relation.schema) }})
        and lower(table_name) = lower({{ starbit_text(relation.identifier) }})
    {% endset %}
    {% for row in run_query(sql) %}
      {% call statement('drop_index') %}
        drop index if exists {{ relation.incorporate(path={'identifier': row[0]}) }} cascade
      {% endcall %}
    {% endfor %}
  {% endif %}
{% endmacro %}

{% macro starbit_primary_key(relation) %}
  {% set sql %}
    select primary_key from system.tables
    where lower(schema_name) = lower({{ starbit_text(relation.schema) }})
      and lower(name) = lower({{ starbit_text(relation.identifier) }}) and primary_key is not null
  {% endset %}
  {% set rows = run_query(sql) %}
  {% if not rows %}
    {{ exceptions.raise_compiler_error("a join index needs " ~ relation ~ " to be a table with a `primary_key`") }}
  {% endif %}
  {{ return(rows[0][0].split(', ')) }}
{% endmacro %}

{% macro starbit_join_indexes_sql(relation, index) %}
  {% set steps = index.get('through', []) + [index] %}
  {% set joins %}
    from {{ relation }} t0
    {% for step in steps %}
      {% set depth = loop.index %}
      {% set keys = starbit_primary_key(ref(step['to'])) %}
      join {{ ref(step['to']) }} t{{ depth }} on
      {% for column in ([step['key']] if step['key'] is string else step['key']) %}
        t{{ depth - 1 }}.{{ column }} = t{{ depth }}.{{ keys[loop.index0] }} {{ 'and' if not loop.last }}
      {% endfor %}
    {% endfor %}
  {% endset %}
  {% for column in index['columns'] %}
    create join index if not exists
      {{ adapter.quote(relation.identifier ~ '_by_' ~ index.get('role', index['to']) ~ '_' ~ column) }}
      on {{ relation }} (t{{ steps | length }}.{{ column }}) {{ joins }};
  {% endfor %}
{% endmacro %}

{% macro starbit__create_indexes(relation) %}
  {% call statement('create_indexes') %}
    {% for index in config.get('indexes') or [] %}
      create {{ 'unique' if index.get('unique') }} index if not exists
        {{ adapter.quote(relation.identifier ~ '_by_' ~ index['columns'] | join('_')) }}
        on {{ relation }} ({{ index['columns'] | join(', ') }});
    {% endfor %}
    {% for index in config.get('join_indexes') or [] %}
      {{ starbit_join_indexes_sql(relation, index) }}
    {% endfor %}
    {% for name, sql in (config.get('aggregate_indexes') or {}).items() %}
      create aggregate index if not exists {{ adapter.quote(name) }} on {{ relation }} as {{ render(sql) }};
    {% endfor %}
    {% if config.get('cluster_by') %}
      alter table {{ relation }} cluster by ({{ starbit_list(config.get('cluster_by')) }});
    {% endif %}
  {% endcall %}
{% endmacro %}
