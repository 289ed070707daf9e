-- as-of-join
SELECT t.symbol % 10, count(*), sum(qty * price)
FROM trade t ASOF JOIN quote q ON t.symbol = q.symbol AND seen >= since GROUP BY ALL ORDER BY 1;

-- hierarchy
WITH RECURSIVE tree AS (
  SELECT id, 0 AS depth, weight AS total FROM node WHERE parent IS NULL
  UNION ALL
  SELECT n.id, depth + 1, total + weight FROM node n JOIN tree ON n.parent = tree.id)
SELECT depth, count(*), sum(total) FROM tree GROUP BY ALL ORDER BY 1;

-- local-day
SELECT CAST(seen AT TIME ZONE 'Europe/Oslo' AS DATE), count(*), sum(qty) FROM trade GROUP BY ALL ORDER BY 1;

-- json-attribute
SELECT attrs->>'$.plan.name', count(*), sum(qty)
FROM trade JOIN member ON member_id = id GROUP BY ALL ORDER BY 1;
