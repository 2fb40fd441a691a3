-- Visits are cut at pauses.
CREATE TABLE clicks (n INT, who AS MOD(n, 2), rt AS TO_TIMESTAMP(FROM_UNIXTIME(1690000000 + n * 10 + n / 7 * 600)),
  WATERMARK FOR rt AS rt) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '30');
CREATE TABLE t (who INT, began TIMESTAMP(3), ended TIMESTAMP(3), c BIGINT, PRIMARY KEY (who, began) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t SELECT who, SESSION_START(rt, INTERVAL '1' MINUTE), SESSION_END(rt, INTERVAL '1' MINUTE), COUNT(*)
FROM clicks GROUP BY who, SESSION(rt, INTERVAL '1' MINUTE);
SELECT * FROM t;
--> {"who":0,"began":"2023-07-22 04:27:00.000","ended":"2023-07-22 04:28:40.000","c":3}
--> {"who":0,"began":"2023-07-22 04:38:00.000","ended":"2023-07-22 04:39:40.000","c":3}
--> {"who":0,"began":"2023-07-22 04:49:00.000","ended":"2023-07-22 04:51:00.000","c":4}
--> {"who":0,"began":"2023-07-22 05:00:20.000","ended":"2023-07-22 05:02:00.000","c":3}
--> {"who":0,"began":"2023-07-22 05:11:20.000","ended":"2023-07-22 05:12:40.000","c":2}
--> {"who":1,"began":"2023-07-22 04:26:50.000","ended":"2023-07-22 04:28:30.000","c":3}
--> {"who":1,"began":"2023-07-22 04:37:50.000","ended":"2023-07-22 04:39:50.000","c":4}
--> {"who":1,"began":"2023-07-22 04:49:10.000","ended":"2023-07-22 04:50:50.000","c":3}
--> {"who":1,"began":"2023-07-22 05:00:10.000","ended":"2023-07-22 05:02:10.000","c":4}
--> {"who":1,"began":"2023-07-22 05:11:30.000","ended":"2023-07-22 05:12:30.000","c":1}
