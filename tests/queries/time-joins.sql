SET 'execution.runtime-mode' = 'streaming';
CREATE TABLE orders (
  n INT,
  cur AS MOD(n, 4),
  ts AS TO_TIMESTAMP(FROM_UNIXTIME(1700000000 + n * 5)),
  WATERMARK FOR ts AS ts - INTERVAL '1' HOUR
) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '11');
CREATE TABLE history (
  rate INT,
  cur AS MOD(rate, 3),
  since AS TO_TIMESTAMP(FROM_UNIXTIME(1700000005 + rate / 4 * 20)),
  WATERMARK FOR since AS since - INTERVAL '1' HOUR
) WITH ('connector' = 'datagen', 'fields.rate.kind' = 'sequence', 'fields.rate.start' = '0', 'fields.rate.end' = '11');
CREATE TABLE keyed (
  id INT PRIMARY KEY NOT ENFORCED,
  since AS TO_TIMESTAMP(FROM_UNIXTIME(1700000000 + id * 15)),
  WATERMARK FOR since AS since - INTERVAL '1' HOUR
) WITH ('connector' = 'datagen', 'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '2');
CREATE VIEW rates AS SELECT cur, rate, since
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY cur ORDER BY since DESC) AS rn FROM history) WHERE rn = 1;
SELECT n, rate, since FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.cur = r.cur;
--: n INT | rate INT | since TIMESTAMP(3)
--> [1, 1, "2023-11-14 22:13:25"]
--> [10, 11, "2023-11-14 22:14:05"]
--> [2, 2, "2023-11-14 22:13:25"]
--> [4, 3, "2023-11-14 22:13:25"]
--> [5, 7, "2023-11-14 22:13:45"]
--> [6, 5, "2023-11-14 22:13:45"]
--> [8, 6, "2023-11-14 22:13:45"]
--> [9, 10, "2023-11-14 22:14:05"]
SELECT n, rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON r.cur = o.cur;
--: n INT | rate INT
--> [0, null]
--> [1, 1]
--> [10, 11]
--> [11, null]
--> [2, 2]
--> [3, null]
--> [4, 3]
--> [5, 7]
--> [6, 5]
--> [7, null]
--> [8, 6]
--> [9, 10]
SELECT n, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.cur = r.cur AND rate < n;
--: n INT | rate INT
--> [4, 3]
--> [6, 5]
--> [8, 6]
SELECT n, rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.cur = r.cur AND rate < n;
--: n INT | rate INT
--> [0, null]
--> [1, null]
--> [10, null]
--> [11, null]
--> [2, null]
--> [3, null]
--> [4, 3]
--> [5, null]
--> [6, 5]
--> [7, null]
--> [8, 6]
--> [9, null]
SELECT n, id, since FROM orders o LEFT JOIN keyed FOR SYSTEM_TIME AS OF o.ts ON o.cur = id;
--: n INT | id INT | since TIMESTAMP(3)
--> [0, 0, "2023-11-14 22:13:20"]
--> [1, null, null]
--> [10, 2, "2023-11-14 22:13:50"]
--> [11, null, null]
--> [2, null, null]
--> [3, null, null]
--> [4, 0, "2023-11-14 22:13:20"]
--> [5, 1, "2023-11-14 22:13:35"]
--> [6, 2, "2023-11-14 22:13:50"]
--> [7, null, null]
--> [8, 0, "2023-11-14 22:13:20"]
--> [9, 1, "2023-11-14 22:13:35"]
SELECT TUMBLE_START(ts, INTERVAL '20' SECOND) AS w, SUM(rate) AS total
FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.cur = r.cur GROUP BY TUMBLE(ts, INTERVAL '20' SECOND);
--: w TIMESTAMP(3) NOT NULL | total INT
--> ["2023-11-14 22:13:20", 3]
--> ["2023-11-14 22:13:40", 15]
--> ["2023-11-14 22:14:00", 27]
SELECT n FROM orders o JOIN history FOR SYSTEM_TIME AS OF o.ts AS r ON o.cur = r.cur;
--! Temporal Table Join requires primary key in versioned table, but no primary key can be found. The physical pla
SELECT n FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.n = r.rate;
--! Temporal Table Join requires primary key in versioned table, but no primary key can be found. The physical pla
SELECT n FROM orders o FULL JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.cur = r.cur;
--! Unknown join type FULL
SELECT n, rate FROM orders o, history h
WHERE o.cur = h.cur AND o.ts BETWEEN h.since - INTERVAL '5' SECOND AND h.since + INTERVAL '10' SECOND;
--: n INT | rate INT
--> [0, 0]
--> [0, 3]
--> [1, 1]
--> [10, 11]
--> [10, 8]
--> [2, 2]
--> [4, 6]
--> [5, 4]
--> [5, 7]
--> [6, 5]
--> [8, 9]
--> [9, 10]
