CREATE TABLE t AS SELECT range id, range % 2 g,
  'https://www.example.org/path/to/some/page/' || range * 48271 % 2147483647 url FROM range(4000000);

-- number rows
SELECT sum(n * length(url)) FROM (SELECT url, row_number() OVER () n FROM t);
-- scattered rows
SELECT count(*), max(url) FROM t WHERE id % 5000 = 0;
-- group
SELECT count(*), max(url) FROM (SELECT url FROM t GROUP BY url);
-- distinct on
SELECT DISTINCT ON (g) id, url FROM t ORDER BY g, id DESC;
-- sort
SELECT id FROM t ORDER BY url LIMIT 3 OFFSET 3000000;
-- create sorted table
CREATE TABLE u ORDER BY url AS SELECT * FROM t;
SELECT count(*), sum(id) FROM u WHERE url LIKE 'https://www.example.org/path/to/some/page/12%';
-- create index
CREATE INDEX i ON t (url);
SELECT count(*), sum(id) FROM t WHERE url LIKE 'https://www.example.org/path/to/some/page/12345%';
-- add unique key
ALTER TABLE t ADD UNIQUE (url);
SHOW CREATE TABLE t;
-- delete and optimize
DELETE FROM t WHERE id % 3 = 0; OPTIMIZE TABLE t;
SELECT count(*), sum(length(url)) FROM t;
