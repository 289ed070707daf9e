# Several morsels. `seen` follows the sort key, `price` and `label` do not, and `size` has few values.

statement ok
CREATE TABLE event (id INTEGER, day DATE, seen TIMESTAMP, kind_id INTEGER, size INTEGER,
  price DECIMAL(8,2), weight DOUBLE, label VARCHAR, late INTEGER) ORDER BY (day)

statement ok
CREATE TABLE kind (id INTEGER PRIMARY KEY, name VARCHAR)

statement ok
CREATE JOIN INDEX event_by_name ON event (kind.name) FROM event JOIN kind ON kind_id = kind.id

statement ok
INSERT INTO kind SELECT i, 'kind ' || i % 150 FROM range(300) t(i)

statement ok
INSERT INTO event SELECT i, DATE '2024-01-01' + CAST(i // 500 AS INTEGER),
  TIMESTAMP '2024-01-01 00:00:00' + to_seconds(i // 500 * 86400 + i * 7919 % 86400), i * 31 % 307,
  i * 17 % 5, i * 48271 % 999983 * 0.01,
  CASE WHEN i = 70000 THEN CAST('nan' AS DOUBLE) ELSE i * 7 % 1001 / 4 END,
  'label ' || i * 7919 % 150001, CASE WHEN i % 50000 <> 9 THEN i END
FROM range(150000) t(i)
