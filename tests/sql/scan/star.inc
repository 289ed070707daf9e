# A star with NULL keys, orphans, NULL attributes, a snowflake and a text key.
statement ok
CREATE TABLE town (id INT PRIMARY KEY, name VARCHAR, size INT)

statement ok
CREATE TABLE shop (id INT PRIMARY KEY, kind VARCHAR, town_id INT, floors INT, code VARCHAR)

statement ok
CREATE TABLE buyer (id VARCHAR PRIMARY KEY, segment VARCHAR, town VARCHAR, born DATE)

statement ok
CREATE TABLE sale (n INT, shop_id INT, buyer_id VARCHAR, channel VARCHAR, qty INT) ORDER BY (n)

statement ok
CREATE INDEX by_channel ON sale (channel)

statement ok
CREATE JOIN INDEX by_kind ON sale (shop.kind) FROM sale JOIN shop ON shop_id = shop.id

statement ok
CREATE JOIN INDEX by_town ON sale (town.name)
FROM sale JOIN shop ON shop_id = shop.id JOIN town ON town_id = town.id

statement ok
CREATE JOIN INDEX by_segment ON sale (buyer.segment) FROM sale JOIN buyer ON buyer_id = buyer.id

statement ok
INSERT INTO town VALUES (1, 'Oslo', 700), (2, 'Bergen', 290), (3, NULL, 5)

statement ok
INSERT INTO shop VALUES (0, 'mall', 1, 3, '10'), (1, 'kiosk', 2, 1, '20'), (2, NULL, 3, 2, '30'),
  (3, 'mall', 9, NULL, '40'), (4, 'depot', NULL, 1, '50'), (50, 'unused', 1, 0, 'none')

statement ok
INSERT INTO buyer VALUES ('b0', 'student', 'Oslo', DATE '2001-03-04'), ('b1', 'family', 'Bergen', DATE '1980-12-31'),
  ('b2', NULL, 'Oslo', NULL), ('b3', 'senior', NULL, DATE '1950-01-01')

statement ok
INSERT INTO sale SELECT number, nullif(number % 7, 6), 'b' || nullif(number // 3 % 6, 5),
  CASE number % 5 WHEN 0 THEN 'web' WHEN 1 THEN 'App' WHEN 2 THEN NULL ELSE 'till' END, nullif(number % 11, 3)
FROM numbers(210)
