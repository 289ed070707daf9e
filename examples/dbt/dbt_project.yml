name: shop
profile: shop
version: 1.0.0

flags:
  send_anonymous_usage_stats: false

vars:
  last_day: 2024-03-31

seeds:
  shop:
    +primary_key: id

models:
  shop:
    +persist_docs: {relation: true, columns: true}
