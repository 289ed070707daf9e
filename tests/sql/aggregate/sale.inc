# Nine sales in three parts, with NULLs in every column but id.

statement ok
CREATE TABLE sale (id INTEGER, shop VARCHAR, month INTEGER, qty INTEGER, price DECIMAL(8,2), weight
  DOUBLE, sold DATE, gift BOOLEAN)

statement ok
INSERT INTO sale VALUES
  (1, 'Oslo', 1, 5, 10.50, 0.5, DATE '2024-01-03', true),
  (2, 'Oslo', 1, 5, 3.25, 1.5, DATE '2024-01-09', false),
  (3, 'Bergen', 2, NULL, 7.00, NULL, DATE '2024-02-29', NULL)

statement ok
INSERT INTO sale VALUES
  (4, NULL, 2, -2, NULL, 2.25, NULL, true),
  (5, 'Bergen', NULL, 8, 7.00, -4.0, DATE '2023-12-31', false),
  (6, '', 12, 0, -0.75, 0.0, DATE '2024-12-01', true)

statement ok
INSERT INTO sale VALUES
  (7, 'Oslo', 12, 9, 10.50, 0.25, DATE '2024-12-24', NULL),
  (8, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (9, 'Ålesund', 1, NULL, NULL, NULL, DATE '2024-01-03', false)
