CREATE TABLE member (id BIGINT PRIMARY KEY, tier VARCHAR, region VARCHAR, points INTEGER, attrs JSON);
INSERT INTO member
SELECT i, 'tier ' || i * 7 % 5, 'region ' || i * 11 % 23, i % 1000,
       '{"plan": {"name": "plan ' || i * 13 % 9 || '", "seats": ' || i % 97 || '}, "referrer": ' || i * 7 || '}'
FROM range(1000000) t(i);

CREATE TABLE trade (seen TIMESTAMPTZ, member_id BIGINT, symbol INTEGER, qty INTEGER);
INSERT INTO trade
SELECT TIMESTAMPTZ '2023-01-01 00:00:00+00' + to_microseconds(i * 3153600 + i * i % 1000003),
       (i * 7919 + i * i % 999983) % 1000000, i * i % 1000003 % 500, i * 31 % 100
FROM range(20000000) t(i);

CREATE TABLE quote (since TIMESTAMPTZ, symbol INTEGER, price INTEGER);
INSERT INTO quote
SELECT TIMESTAMPTZ '2023-01-01 00:00:00+00' + to_seconds(i * 63), i * 7 % 500, i * i % 10007
FROM range(1000000) t(i);

CREATE TABLE node (id INTEGER PRIMARY KEY, parent INTEGER, weight INTEGER);
INSERT INTO node
SELECT i, CASE WHEN i > 0 THEN i * i % 1000003 % (i // 2 + 1) END, i % 100 FROM range(1000000) t(i);
