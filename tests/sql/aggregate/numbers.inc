# digit holds 0 to 9, and n holds 0 to 5999.

statement ok
CREATE TABLE digit (d INTEGER)

statement ok
INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)

statement ok
CREATE TABLE n (i INTEGER)

statement ok
INSERT INTO n SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d FROM digit a, digit b, digit c, digit e
  WHERE a.d < 6
