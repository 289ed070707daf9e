CREATE TABLE d (id VARCHAR PRIMARY KEY, class VARCHAR, name VARCHAR);
INSERT INTO d SELECT 'cust-' || range * 2654435761 % 1000000000039, 'c' || range % 200, 'name number ' || range
FROM range(3000000);
CREATE TABLE sparse (id BIGINT PRIMARY KEY, class INTEGER);
INSERT INTO sparse SELECT range * 2654435761 % 1000000000039, range % 200 FROM range(3000000);
CREATE TABLE f AS SELECT range v, range * 7919 % 3000100 * 2654435761 % 1000000000039 n, 'cust-' || n k
FROM range(2000000);
CREATE JOIN INDEX by_class ON f (d.class) FROM f JOIN d ON k = id;

-- join for an attribute
SELECT count(*), max(name) FROM f JOIN d ON k = id;
-- left join
SELECT class, sum(v) FROM f LEFT JOIN d ON k = id GROUP BY class ORDER BY class;
-- join on sparse keys
SELECT class, sum(v) FROM f JOIN sparse ON n = id WHERE class < 150 GROUP BY class ORDER BY class;
-- join index
SELECT sum(v) FROM f JOIN d ON k = id WHERE class = 'c7';
-- filter without an index
SELECT sum(v) FROM f JOIN d ON k = id WHERE name LIKE '%7';
-- join after grouping
SELECT max(name), sum(s) FROM (SELECT k, sum(v) s FROM f GROUP BY k) JOIN d ON k = id;
-- create join index
CREATE JOIN INDEX j ON f (sparse.class) FROM f JOIN sparse ON n = id;
SELECT sum(v) FROM f JOIN sparse ON n = id WHERE class = 7;
-- create join index on many values
CREATE JOIN INDEX j ON f (d.name) FROM f JOIN d ON k = id;
SELECT sum(v) FROM f JOIN d ON k = id WHERE name LIKE 'name number 777%';
-- insert one fact
INSERT INTO f VALUES (1, 0, 'cust-0');
SELECT sum(v) FROM f JOIN d ON k = id WHERE class = 'c0';
-- insert facts
INSERT INTO f SELECT * FROM f WHERE v % 2 = 0;
SELECT sum(v) FROM f JOIN d ON k = id WHERE class = 'c0';
-- update one dimension row
UPDATE d SET class = 'c7' WHERE id = 'cust-0'; SELECT count(*) FROM f JOIN d ON k = id WHERE class = 'c7';
SELECT stale_rows, orphan_rows FROM system.indexes;
-- update most dimension rows
UPDATE d SET class = class || '!' WHERE class > 'c2';
SELECT sum(v) FROM f JOIN d ON k = id WHERE class = 'c7!';
-- overwrite the dimension
INSERT OVERWRITE d SELECT id, 'c7', name FROM d WHERE class < 'c15';
SELECT sum(v) FROM f JOIN d ON k = id WHERE class = 'c7';
-- delete from the dimension
DELETE FROM d WHERE class > 'c2';
SELECT count(*) FROM f JOIN d ON k = id;
-- update from the dimension
UPDATE f SET v = class FROM sparse WHERE n = id AND class < 20;
SELECT sum(v) FROM f;
-- describe
SELECT name, orphan_rows FROM system.indexes;
