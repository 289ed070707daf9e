# Sales in shops in towns, with NULL keys, orphans and rows that nothing refers to.

statement ok
CREATE TABLE town (id BIGINT PRIMARY KEY, name VARCHAR)

statement ok
CREATE TABLE shop (id INTEGER PRIMARY KEY, town_id INTEGER, kind VARCHAR, boss INTEGER)

statement ok
CREATE TABLE rota (shop_id INTEGER, day INTEGER, staff INTEGER, PRIMARY KEY (day, shop_id))

statement ok
CREATE TABLE visit (shop_id INTEGER, guests INTEGER)

statement ok
CREATE TABLE sale (n INTEGER, shop_id INTEGER, day INTEGER, qty INTEGER, code VARCHAR)

statement ok
INSERT INTO town VALUES (1, 'Oslo'), (2, 'Bergen'), (3, NULL), (4, 'Alta')

statement ok
INSERT INTO shop VALUES (1, 1, 'mall', NULL), (2, 1, 'kiosk', 1), (3, 2, 'mall', 1),
  (4, 9, NULL, 3), (5, NULL, 'kiosk', 7), (6, 3, 'depot', 2)

statement ok
INSERT INTO rota VALUES (1, 1, 4), (1, 2, 6), (2, 1, 1), (3, 2, NULL), (8, 1, 2)

statement ok
INSERT INTO visit VALUES (1, 5), (1, 7), (3, 2), (NULL, 1), (7, NULL)

statement ok
INSERT INTO sale VALUES (1, 1, 1, 5, '5'), (2, 1, 2, 7, '7'), (3, 2, 1, 2, 'two'), (4, 3, 2, NULL, '2'),
  (5, 4, 1, 1, 'one'), (6, 5, 3, 7, NULL), (7, 8, 1, 3, 'x'), (8, NULL, NULL, 0, 'y')
