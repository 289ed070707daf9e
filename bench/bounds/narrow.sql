CREATE TABLE t (id BIGINT, k BIGINT, g INTEGER, x DOUBLE) ORDER BY id;
INSERT INTO t SELECT range, range * 2654435761 % 1000000000039, range % 1000, range % 4096 / 4
FROM range(5000000);
CREATE TABLE keyed (id BIGINT PRIMARY KEY, g INTEGER);
INSERT INTO keyed SELECT k, g FROM t WHERE id < 4000000;
CREATE INDEX keyed_by_g ON keyed (g);
COPY t TO '{files}/t.csv';
COPY t TO '{files}/t.parquet';

-- scan
SELECT count(*), sum(k), sum(x) FROM t WHERE k % 7 < 5;
-- fetch all rows
SELECT id, k FROM t ORDER BY id;
-- group
SELECT count(*), sum(n * k) FROM (SELECT k, count(*) n FROM t GROUP BY k);
-- count distinct
SELECT count(DISTINCT k) FROM t;
-- sort
SELECT id FROM t ORDER BY k LIMIT 3 OFFSET 4000000;
-- hash join
SELECT count(*), sum(a.g + b.g) FROM t a JOIN t b ON a.k = b.k;
-- subquery
SELECT count(*) FROM t WHERE k + 1 NOT IN (SELECT k FROM t);
-- set operation
SELECT count(*) FROM (SELECT k FROM t EXCEPT SELECT id FROM keyed);
-- reused CTE
WITH c AS (SELECT id, k + g AS s FROM t) SELECT count(*) FROM c WHERE s > (SELECT avg(s) FROM c);
-- window over partitions
SELECT sum(r * id) FROM (SELECT id, rank() OVER (PARTITION BY g ORDER BY k) r FROM t);
-- window over all rows
SELECT sum(r + s + p) FROM (
  SELECT row_number() OVER w r, sum(g) OVER w s, lag(id) OVER w p FROM t WINDOW w AS (ORDER BY k));
-- window over two partitions
SELECT sum(m) FROM (
  SELECT max(g) OVER (PARTITION BY id % 2 ORDER BY k ROWS 3 PRECEDING) m FROM t);
-- create table as
CREATE TABLE u ORDER BY k AS SELECT * FROM t;
SELECT count(*), sum(id), sum(x) FROM u WHERE k < 500000000000;
-- insert with keys
INSERT INTO keyed SELECT k, g FROM t WHERE id >= 4000000;
SELECT count(*), sum(id) FROM keyed WHERE g = 7;
-- insert or replace
INSERT OR REPLACE INTO keyed SELECT k, g + 1 FROM t WHERE id >= 2500000;
SELECT count(*), sum(id) FROM keyed WHERE g = 7;
-- on conflict
INSERT INTO keyed SELECT k, g FROM t WHERE id >= 2500000 ON CONFLICT (id) DO UPDATE SET g = 7;
SELECT count(*), sum(id) FROM keyed WHERE g = 7;
-- update
UPDATE t SET g = g + 1 WHERE id % 5 > 0;
SELECT count(*), sum(g) FROM t;
-- delete and optimize
DELETE FROM t WHERE id % 3 = 0; OPTIMIZE TABLE t;
SELECT count(*), sum(k) FROM t;
-- transaction
BEGIN; DELETE FROM keyed WHERE g < 100; INSERT OVERWRITE t SELECT * FROM t WHERE g > 500; COMMIT;
SELECT count(*), sum(k), (SELECT count(*) FROM keyed) FROM t;
-- create index
CREATE INDEX i ON t (k);
SELECT id FROM t WHERE k IN (2654435761, 5308871522) ORDER BY id;
-- create index on few values
CREATE INDEX i ON t (g);
SELECT count(*), sum(id) FROM t WHERE g = 7;
-- add primary key
ALTER TABLE t ADD PRIMARY KEY (k);
SELECT primary_key FROM system.tables ORDER BY name;
-- alter and drop
ALTER TABLE t ADD COLUMN c INTEGER DEFAULT 3; ALTER TABLE t DROP COLUMN x; TRUNCATE keyed; DROP TABLE keyed;
SELECT sum(c) FROM t;
-- load CSV
COPY t FROM '{files}/t.csv';
SELECT count(*), sum(k), sum(x) FROM t;
-- load Parquet
COPY t FROM '{files}/t.parquet';
SELECT count(*), sum(k), sum(x) FROM t;
-- export Parquet
COPY t TO '{output}.parquet';
SELECT count(*), sum(k), sum(x) FROM '{output}.parquet';
