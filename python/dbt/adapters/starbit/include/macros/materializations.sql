{# dbt's own build a table under another name and swap the two, which would leave the facts' join
   indexes on the old one. These change it in place, in one transaction. #}

{% macro starbit_add_rows(relation, sql) %}
  {% set new_rows = make_temp_relation(relation) %}
  {% set strategy = adapter.get_incremental_strategy_macro(context, config.get('incremental_strategy') or 'default') %}
  {% do run_query(get_create_table_as_sql(true, new_rows, sql)) %}
  {% set on_change = incremental_validate_on_schema_change(config.get('on_schema_change'), default='ignore') %}
  {% set columns = process_schema_changes(on_change, new_rows, relation) %}
  {% call statement('main') %}
    {{ strategy({
      'target_relation': relation,
      'temp_relation': new_rows,
      'unique_key': config.get('unique_key'),
      'dest_columns': columns or adapter.get_columns_in_relation(relation),
      'incremental_predicates': config.get('predicates') or config.get('incremental_predicates'),
    }) }}
  {% endcall %}
{% endmacro %}

{% macro starbit_materialize(is_incremental) %}
  {% set relation = this.incorporate(type='table') %}
  {% set old = load_cached_relation(this) %}
  {% set rebuilds = not is_incremental or old is none or old.is_view or should_full_refresh() %}

  {{ run_hooks(pre_hooks, inside_transaction=false) }}
  {% call statement('begin') %}select 1{% endcall %}
  {{ run_hooks(pre_hooks, inside_transaction=true) }}
  {% if not rebuilds %}
    {% do starbit_add_rows(relation, sql) %}
  {% else %}
    {% if is_incremental %}
      {% do adapter.get_incremental_strategy_macro(context, config.get('incremental_strategy') or 'default') %}
    {% endif %}
    {% if old is not none %}
      {% do adapter.drop_relation(old) if old.is_view else starbit_drop_indexes(old) %}
    {% endif %}
    {% call statement('main') %}{{ get_create_table_as_sql(false, relation, sql) }}{% endcall %}
  {% endif %}
  {% do create_indexes(relation) %}
  {% do apply_grants(relation, config.get('grants'), false) %}
  {% do persist_docs(relation, model) %}
  {{ run_hooks(post_hooks, inside_transaction=true) }}
  {% do adapter.commit() %}

  {% if rebuilds and config.get('cluster_by') %}
    {% do run_query('optimize table ' ~ relation) %}
  {% endif %}
  {{ run_hooks(post_hooks, inside_transaction=false) }}
  {{ return({'relations': [relation]}) }}
{% endmacro %}

{% materialization table, adapter='starbit' %}
  {{ return(starbit_materialize(false)) }}
{% endmaterialization %}

{% materialization incremental, adapter='starbit' %}
  {{ return(starbit_materialize(true)) }}
{% endmaterialization %}

{% macro starbit__get_incremental_default_sql(arg_dict) %}
  {{ return(get_incremental_delete_insert_sql(arg_dict)) }}
{% endmacro %}

{# Replaces the rows of the batch's span of time. #}
{% macro starbit__get_incremental_microbatch_sql(arg_dict) %}
  {% set columns = get_quoted_csv(arg_dict['dest_columns'] | map(attribute='name')) %}
  delete from {{ arg_dict['target_relation'] }}
  where {{ config.get('event_time') }} >= timestamptz '{{ model.batch.event_time_start }}'
    and {{ config.get('event_time') }} < timestamptz '{{ model.batch.event_time_end }}';
  insert into {{ arg_dict['target_relation'] }} ({{ columns }}) select {{ columns }} from {{ arg_dict['temp_relation'] }}
{% endmacro %}
