snapshots:
  - name: product_history
    relation: ref('product')
    config:
      unique_key: id
      strategy: check
      check_cols: [brand, price]
