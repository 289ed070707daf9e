{# The configs `indexes`, `join_indexes`, `aggregate_indexes` and `cluster_by`. #}

{% macro starbit_index_names(relation) %}
  {% set sql %}
    select distinct lower(name) from system.indexes
    where lower(schema_name) = lower({{ starbit_text(relation.schema) }})
      and lower(table_name) = lower({{ starbit_text(relation.identifier) }})
  {% endset %}
  {{ return(run_query(sql).columns[0].values() | list) }}
{% endmacro %}

{# Before a rebuild. A model that declares no index keeps those that were made by other means. #}
{% macro starbit_drop_indexes(relation) %}
  {% if config.get('indexes') or config.get('join_indexes') or config.get('aggregate_indexes') %}
    {% for name in starbit_index_names(relation) %}
      {% call statement('drop_index') %}
        drop index if exists {{ relation.incorporate(path={'identifier': name}) }} cascade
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

{% macro starbit_join_indexes_sql(relation, index, known) %}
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
    {% set name = relation.identifier ~ '_by_' ~ index.get('role', index['to']) ~ '_' ~ column %}
    {% if name | lower not in known %}
      create join index {{ adapter.quote(name) }} on {{ relation }} (t{{ steps | length }}.{{ column }}) {{ joins }};
    {% endif %}
  {% endfor %}
{% endmacro %}

{# No IF NOT EXISTS, which would hide two indexes of one name. #}
{% macro starbit__create_indexes(relation) %}
  {% set known = starbit_index_names(relation) %}
  {% set sql %}
    {% for index in config.get('indexes') or [] %}
      {% set name = relation.identifier ~ '_by_' ~ index['columns'] | join('_') %}
      {% if name | lower not in known %}
        create {{ 'unique' if index.get('unique') }} index {{ adapter.quote(name) }}
          on {{ relation }} ({{ index['columns'] | join(', ') }});
      {% endif %}
    {% endfor %}
    {% for index in config.get('join_indexes') or [] %}
      {{ starbit_join_indexes_sql(relation, index, known) }}
    {% endfor %}
    {% for name, sql in (config.get('aggregate_indexes') or {}).items() if name | lower not in known %}
      create aggregate index {{ adapter.quote(name) }} on {{ relation }} as {{ render(sql) }};
    {% endfor %}
    {% if config.get('cluster_by') %}
      alter table {{ relation }} cluster by ({{ starbit_list(config.get('cluster_by')) }});
    {% endif %}
  {% endset %}
  {% do starbit_run_if_any(sql) %}
{% endmacro %}
