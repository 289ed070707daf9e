-- Stands for a source: 2,000 sales a day, up to the variable last_day.
select
  k as id,
  date '2024-01-01' + cast(k // 2000 as integer) as day,
  k * 7 % 200 as store_id,
  k * 13 % 1999 as product_id,
  if(k % 4 = 0, 'web', 'store') as channel,
  1 + k % 5 as qty
from range(2000 * (date '{{ var("last_day") }}' - date '2023-12-31')) t(k)
