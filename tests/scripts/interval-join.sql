-- Payments within a few minutes of their orders; some orders have none.
CREATE TABLE orders (n INT, rt AS TIMESTAMPADD(MINUTE, n, TIMESTAMP '2023-01-01 00:00:00.000'), WATERMARK FOR rt AS rt)
  WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '8');
CREATE TABLE pays (m INT, rt AS TIMESTAMPADD(MINUTE, m * 2, TIMESTAMP '2023-01-01 00:00:00.000'),
  WATERMARK FOR rt AS rt) WITH (
  'connector' = 'datagen', 'fields.m.kind' = 'sequence', 'fields.m.start' = '2', 'fields.m.end' = '8');
CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED, ordered TIMESTAMP(3), waited INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT o.n, o.rt, TIMESTAMPDIFF(SECOND, o.rt, p.rt) FROM orders o LEFT JOIN pays p
ON o.n = p.m AND p.rt BETWEEN o.rt AND o.rt + INTERVAL '5' MINUTE;
SELECT * FROM t;
--> {"n":1,"ordered":"2023-01-01 00:01:00.000","waited":null}
--> {"n":2,"ordered":"2023-01-01 00:02:00.000","waited":120}
--> {"n":3,"ordered":"2023-01-01 00:03:00.000","waited":180}
--> {"n":4,"ordered":"2023-01-01 00:04:00.000","waited":240}
--> {"n":5,"ordered":"2023-01-01 00:05:00.000","waited":300}
--> {"n":6,"ordered":"2023-01-01 00:06:00.000","waited":null}
--> {"n":7,"ordered":"2023-01-01 00:07:00.000","waited":null}
--> {"n":8,"ordered":"2023-01-01 00:08:00.000","waited":null}
