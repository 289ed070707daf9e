{# dbt's portable functions, where its defaults are not Starbit's SQL. #}

{% macro starbit__current_timestamp() -%} now() {%- endmacro %}

{% macro starbit__snapshot_string_as_time(timestamp) -%}
  cast({{ starbit_text(timestamp) }} as timestamp)
{%- endmacro %}

{% macro starbit__date(year, month, day) -%} make_date({{ year }}, {{ month }}, {{ day }}) {%- endmacro %}

{% macro starbit__dateadd(datepart, interval, from_date_or_timestamp) -%}
  ({{ from_date_or_timestamp }} + ({{ interval }}) * interval '1 {{ datepart }}')
{%- endmacro %}

{% macro starbit__datediff(first_date, second_date, datepart) -%}
  {% set first, second = 'cast(' ~ first_date ~ ' as timestamp)', 'cast(' ~ second_date ~ ' as timestamp)' %}
  {% if datepart == 'week' %}
    {# dbt counts the Sundays that are passed. #}
    (date_diff('day', date_trunc('week', {{ first }} + interval 1 day),
               date_trunc('week', {{ second }} + interval 1 day)) // 7)
  {% else %}
    date_diff('{{ datepart }}', {{ first }}, {{ second }})
  {% endif %}
{%- endmacro %}

{% macro starbit__safe_cast(field, type) -%} try_cast({{ field }} as {{ type }}) {%- endmacro %}

{% macro starbit__equals(left, right) -%}
  {% if adapter.behavior.enable_truthy_nulls_equals_macro.no_warn %}
    ({{ left }} is not distinct from {{ right }})
  {% else %}
    ({{ left }} = {{ right }})
  {% endif %}
{%- endmacro %}

{% macro starbit__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
  {% if limit_num %}
    {{ exceptions.raise_compiler_error("listagg takes no limit on Starbit, which has no lists") }}
  {% endif %}
  string_agg({{ measure }}, {{ delimiter_text }} {{ order_by_clause or '' }})
{%- endmacro %}
