CREATE TABLE t AS SELECT range id, repeat('abcdefghij', 2000) || range * 7919 % 20000 doc FROM range(20000);
CREATE TABLE twice AS SELECT range id, range % 10000 || repeat('abcdefghij', 2000) doc FROM range(20000);
CREATE TABLE uneven AS SELECT range id,
  CASE WHEN range BETWEEN 100000 AND 103000 THEN repeat(range::VARCHAR, 15000) ELSE 'a' || range END doc
FROM range(300000);
COPY t TO '{files}/t.csv';
COPY t TO '{files}/t.parquet';

-- scan
SELECT sum(length(doc)), count(*) FILTER (doc LIKE '%j77%') FROM t;
-- scan repeated texts
SELECT sum(length(doc)) FROM twice;
-- one row
SELECT length(doc) FROM t WHERE id = 77;
-- filter
SELECT sum(id) FROM t WHERE upper(doc) LIKE '%J77';
-- fetch all rows
SELECT doc FROM t ORDER BY id;
-- fetch rows in any order
SELECT doc FROM t;
-- fetch computed texts
SELECT repeat('abcdefghij', 2000) || range FROM range(20000);
-- top rows
SELECT id FROM t ORDER BY doc DESC LIMIT 10;
-- sort
SELECT id FROM t ORDER BY doc LIMIT 1 OFFSET 15000;
-- sort with a run of long texts
SELECT doc FROM uneven ORDER BY id DESC;
-- sort by a run of long texts
SELECT id FROM uneven ORDER BY doc;
-- sort by a piece
SELECT substr(doc, 19995) piece FROM t ORDER BY piece;
-- group
SELECT count(*), sum(n) FROM (SELECT doc, min(id) n FROM twice GROUP BY doc);
-- join on texts
SELECT count(*), sum(a.id * b.id) FROM twice a JOIN twice b ON a.doc = b.doc;
-- join with texts
SELECT sum(length(a.doc || b.doc)) FROM t a JOIN twice b ON a.id = b.id;
-- window
SELECT sum(n * id) FROM (SELECT id, row_number() OVER (ORDER BY doc) n FROM t);
-- create table as
CREATE TABLE u AS SELECT range id, repeat('abcdefghij', 2000) || range doc FROM range(20000);
SELECT count(*), sum(length(doc)) FROM u;
-- update
UPDATE t SET doc = doc || '!' WHERE id % 5 > 0;
SELECT count(*), sum(length(doc)) FROM t;
-- delete and optimize
DELETE FROM t WHERE id % 3 = 0; OPTIMIZE TABLE t;
SELECT count(*), sum(length(doc)) FROM t;
-- create index
CREATE INDEX i ON t (doc);
SELECT id FROM t WHERE doc = repeat('abcdefghij', 2000) || 77;
-- add unique key
ALTER TABLE t ADD UNIQUE (doc);
SHOW CREATE TABLE t;
-- load CSV
COPY t FROM '{files}/t.csv';
SELECT count(*), sum(length(doc)) FROM t;
-- load Parquet
COPY t FROM '{files}/t.parquet';
SELECT count(*), sum(length(doc)) FROM t;
-- export CSV
COPY t TO '{output}.csv';
SELECT count(*), sum(length(doc)) FROM '{output}.csv';
-- export Parquet
COPY t TO '{output}.parquet';
SELECT count(*), sum(length(doc)) FROM '{output}.parquet';
