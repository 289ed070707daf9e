{{ config(materialized='table', primary_key='id') }}

select k as id, k % 5 as city_id, if(k % 3 = 0, 'market', 'corner') as format
from range(200) t(k)
