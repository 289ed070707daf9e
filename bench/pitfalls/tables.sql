CREATE TABLE page AS SELECT i AS id, i * 7919 % 1000 AS g, i * 48271 % 2147483647 AS r,
  'https://www.site' || i * 31 % 5003 || '.org/path/to/some/page/' || i * 48271 % 2147483647 || '?q=Straße' AS url
FROM range(2000000) t(i);
CREATE TABLE point AS SELECT i AS id, i * 7919 % 100003 AS x, 'n' || i * 7919 % 100003 AS s FROM range(100000) t(i);
CREATE TABLE a AS SELECT i AS id, i * 7919 % 40003 AS x, i * 7921 % 40019 AS y FROM range(40000) t(i);
CREATE TABLE b AS SELECT i AS id, i * 31337 % 40003 AS x, i * 31339 % 40019 AS y FROM range(40000) t(i);
