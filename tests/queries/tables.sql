-- What every file here starts with: small tables with NULLs and duplicates.
SET 'execution.runtime-mode' = 'batch';
CREATE VIEW a (id, k, x, d) AS VALUES (1, 'p', 10, 1.50), (2, 'p', 20, 2.25), (3, 'qq', 20, CAST(NULL AS DECIMAL(5, 2))),
  (4, 'qq', CAST(NULL AS INT), 0.10), (5, CAST(NULL AS STRING), 7, 100.00), (6, 'r', 7, -3.75), (7, 'p', 10, 1.50);
CREATE VIEW b (n, k, y) AS VALUES (1, 'p', CAST(10 AS BIGINT)), (2, 'p', 11), (2, 'p', 11), (3, 'qq', CAST(NULL AS BIGINT)),
  (8, 's', 7), (9, CAST(NULL AS STRING), 20);
CREATE VIEW c (k, label) AS VALUES ('p', 'pear'), ('r', 'rye'), ('s', 'sage');
