CREATE TABLE unsorted AS SELECT range % 365 p,
  range + 0 c0, range + 1 c1, range + 2 c2, range + 3 c3, range + 4 c4,
  range + 5 c5, range + 6 c6, range + 7 c7, range + 8 c8, range + 9 c9,
  range + 10 c10, range + 11 c11, range + 12 c12, range + 13 c13, range + 14 c14
FROM range(1000000);
CREATE TABLE t PARTITION BY p AS SELECT * FROM unsorted;
CREATE INDEX by_c0 ON t (c0);

-- scan
SELECT p, sum(c0 + c7 + c14) FROM t GROUP BY p ORDER BY p;
-- create table as
CREATE TABLE u PARTITION BY p AS SELECT * FROM unsorted;
SELECT count(*), sum(c14) FROM u WHERE p = 7;
-- insert and optimize
INSERT INTO t SELECT * FROM unsorted; OPTIMIZE TABLE t;
SELECT count(*), sum(c14) FROM t WHERE c0 < 5000;
-- update
UPDATE t SET p = (p + c1) % 365;
SELECT count(*), sum(c14) FROM t WHERE p = 7;
-- delete
DELETE FROM t WHERE c3 % 10 = 0; ALTER TABLE t DROP PARTITION 7;
SELECT count(*), sum(c14) FROM t;
-- create index
CREATE INDEX i ON t (c1);
SELECT p FROM t WHERE c1 = 777777;
-- add unique key
ALTER TABLE t ADD UNIQUE (c1);
SHOW CREATE TABLE t;
-- describe
SELECT count(*), sum(rows) FROM system.parts WHERE table_name = 't';
