{{ config(
  materialized='incremental',
  incremental_strategy='merge',
  unique_key='id',
  order_by='day',
  partition_by='year(day)',
  indexes=[{'columns': ['channel']}],
  join_indexes=[
    {'to': 'product', 'key': 'product_id', 'columns': ['brand']},
    {'through': [{'to': 'store', 'key': 'store_id'}], 'to': 'city', 'key': 'city_id', 'columns': ['region']},
  ],
  cluster_by=["date_trunc('month', day)", 'sale_by_city_region'],
) }}

-- depends_on: {{ ref('product') }} {{ ref('store') }} {{ ref('city') }}

select * from {{ ref('raw_sale') }}
{% if is_incremental() %}
where day >= (select max(day) from {{ this }})
{% endif %}
