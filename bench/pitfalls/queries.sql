-- last-rows
SELECT * FROM page ORDER BY id DESC LIMIT 3;
-- distinct-limit
SELECT count(*) FROM (SELECT DISTINCT url FROM page LIMIT 5);
-- numbered-limit
SELECT url, row_number() OVER () FROM page LIMIT 3;
-- tuple-list
SELECT count(*) FROM page WHERE (r, g) IN ({tuples});
-- ilike
SELECT count(*) FROM page WHERE url ILIKE '%PAGE/12%';
-- upper
SELECT max(upper(url)) FROM page;
-- band-join
SELECT sum(p.id) FROM point p JOIN point q ON p.x BETWEEN q.x - 2 AND q.x + 2;
-- text-range-join
SELECT count(*) FROM point p JOIN point q ON p.s >= q.s AND p.s <= q.s || '0'
WHERE p.id < 15000 AND q.id < 15000;
-- tuple-not-in
SELECT count(*) FROM a WHERE (x, y) NOT IN (SELECT x, y FROM b);
-- greater-than-all
SELECT count(*) FROM a WHERE x + 80000 > ALL (SELECT x FROM b);
