version: 2
models:
  - name: sale
    description: One row for each line of a receipt.
    columns:
      - name: id
        data_tests: [unique, not_null]
      - name: product_id
        description: The product's key.
        data_tests:
          - relationships:
              arguments: {to: "ref('product')", field: id}
