select date_trunc('month', day) as month, sum(qty * price) as revenue
from {{ ref('sale') }}
join {{ ref('product') }} on product_id = product.id
join {{ ref('store') }} on store_id = store.id
join {{ ref('city') }} on city_id = city.id
where region = 'north' and brand = 'brand 7'
group by all
