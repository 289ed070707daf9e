shop:
  target: dev
  outputs:
    dev:
      type: starbit
      path: shop.db
      threads: 4
