-- totals
SELECT sum(qty * price), sum(qty), count(*), max(price) FROM sale;
-- monthly
SELECT date_trunc('month', day), sum(qty * price) FROM sale GROUP BY 1;
-- month-label
SELECT strftime(day, '%Y-%m'), channel, sum(qty) FROM sale GROUP BY 1, 2;
-- by-region
SELECT region, sum(qty * price), count(*) FROM sale JOIN store ON store_id = store.id GROUP BY 1;
-- by-segment
SELECT coalesce(segment, 'unknown'), year(day), avg(qty) FROM sale
LEFT JOIN customer ON customer_id = customer.id GROUP BY 1, 2;
-- one-year
SELECT quarter(day), count(*), sum(qty) FROM sale WHERE year(day) = 2023 GROUP BY 1;
-- since-march
SELECT region, channel, sum(qty * price), max(price) FROM sale JOIN store ON store_id = store.id
WHERE day >= DATE '2023-03-01' GROUP BY 1, 2;
-- one-segment
SELECT region, sum(qty * price) FROM sale JOIN store ON store_id = store.id
JOIN customer ON customer_id = customer.id WHERE segment = 'family' GROUP BY 1;
-- subtotals
SELECT region, segment, sum(qty * price) FROM sale JOIN store ON store_id = store.id
LEFT JOIN customer ON customer_id = customer.id GROUP BY ROLLUP (region, segment);
-- web-share
SELECT year(day), sum(CASE WHEN channel = 'web' THEN qty * price ELSE 0 END), sum(qty * price) FROM sale GROUP BY 1;
