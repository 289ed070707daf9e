{{ config(materialized='table', primary_key='id') }}

select k as id, 'brand ' || k % {{ var('brands', 40) }} as brand, cast(1 + k % 97 as decimal(8, 2)) as price
from range(2000) t(k)
