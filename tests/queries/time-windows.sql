SET 'execution.runtime-mode' = 'streaming';
CREATE TABLE e (
  n INT,
  lane AS MOD(n, 2),
  ts AS TO_TIMESTAMP(FROM_UNIXTIME(1700000000 + n * n * 7)),
  pt AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '7');
CREATE VIEW minutes AS SELECT lane, window_start, window_end, window_time AS wt, SUM(n) AS total
FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY lane, window_start, window_end, window_time;
SELECT n, window_start, window_end, window_time FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTES));
--: n INT | window_start TIMESTAMP(3) NOT NULL | window_end TIMESTAMP(3) NOT NULL | window_time TIMESTAMP(3) NOT NULL
--> [0, "2023-11-14 22:12:00", "2023-11-14 22:14:00", "2023-11-14 22:13:59.999000"]
--> [1, "2023-11-14 22:12:00", "2023-11-14 22:14:00", "2023-11-14 22:13:59.999000"]
--> [2, "2023-11-14 22:12:00", "2023-11-14 22:14:00", "2023-11-14 22:13:59.999000"]
--> [3, "2023-11-14 22:14:00", "2023-11-14 22:16:00", "2023-11-14 22:15:59.999000"]
--> [4, "2023-11-14 22:14:00", "2023-11-14 22:16:00", "2023-11-14 22:15:59.999000"]
--> [5, "2023-11-14 22:16:00", "2023-11-14 22:18:00", "2023-11-14 22:17:59.999000"]
--> [6, "2023-11-14 22:16:00", "2023-11-14 22:18:00", "2023-11-14 22:17:59.999000"]
--> [7, "2023-11-14 22:18:00", "2023-11-14 22:20:00", "2023-11-14 22:19:59.999000"]
SELECT * FROM minutes;
--: lane INT | window_start TIMESTAMP(3) NOT NULL | window_end TIMESTAMP(3) NOT NULL | wt TIMESTAMP(3) NOT NULL | total INT
--> [0, "2023-11-14 22:13:00", "2023-11-14 22:14:00", "2023-11-14 22:13:59.999000", 2]
--> [0, "2023-11-14 22:15:00", "2023-11-14 22:16:00", "2023-11-14 22:15:59.999000", 4]
--> [0, "2023-11-14 22:17:00", "2023-11-14 22:18:00", "2023-11-14 22:17:59.999000", 6]
--> [1, "2023-11-14 22:13:00", "2023-11-14 22:14:00", "2023-11-14 22:13:59.999000", 1]
--> [1, "2023-11-14 22:14:00", "2023-11-14 22:15:00", "2023-11-14 22:14:59.999000", 3]
--> [1, "2023-11-14 22:16:00", "2023-11-14 22:17:00", "2023-11-14 22:16:59.999000", 5]
--> [1, "2023-11-14 22:19:00", "2023-11-14 22:20:00", "2023-11-14 22:19:59.999000", 7]
SELECT n, window_start FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE, INTERVAL '30' SECOND));
--: n INT | window_start TIMESTAMP(3) NOT NULL
--> [0, "2023-11-14 22:12:30"]
--> [1, "2023-11-14 22:12:30"]
--> [2, "2023-11-14 22:12:30"]
--> [3, "2023-11-14 22:12:30"]
--> [4, "2023-11-14 22:14:30"]
--> [5, "2023-11-14 22:14:30"]
--> [6, "2023-11-14 22:16:30"]
--> [7, "2023-11-14 22:18:30"]
SELECT window_end, MAX(n) FROM TABLE(TUMBLE(DATA => TABLE e, TIMECOL => DESCRIPTOR(ts), SIZE => INTERVAL '3' MINUTE))
WHERE lane = 1 GROUP BY window_start, window_end;
--: window_end TIMESTAMP(3) NOT NULL | EXPR$1 INT
--> ["2023-11-14 22:15:00", 3]
--> ["2023-11-14 22:18:00", 5]
--> ["2023-11-14 22:21:00", 7]
SELECT window_start, window_end, SUM(n) FROM TABLE(HOP(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE, INTERVAL '4' MINUTE))
GROUP BY window_start, window_end;
--: window_start TIMESTAMP(3) NOT NULL | window_end TIMESTAMP(3) NOT NULL | EXPR$2 INT
--> ["2023-11-14 22:10:00", "2023-11-14 22:14:00", 3]
--> ["2023-11-14 22:12:00", "2023-11-14 22:16:00", 10]
--> ["2023-11-14 22:14:00", "2023-11-14 22:18:00", 18]
--> ["2023-11-14 22:16:00", "2023-11-14 22:20:00", 18]
--> ["2023-11-14 22:18:00", "2023-11-14 22:22:00", 7]
SELECT window_start, window_end, COUNT(DISTINCT lane), SUM(n)
FROM TABLE(CUMULATE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '4' MINUTE)) GROUP BY window_start, window_end;
--: window_start TIMESTAMP(3) NOT NULL | window_end TIMESTAMP(3) NOT NULL | EXPR$2 BIGINT NOT NULL | EXPR$3 INT
--> ["2023-11-14 22:12:00", "2023-11-14 22:14:00", 2, 3]
--> ["2023-11-14 22:12:00", "2023-11-14 22:15:00", 2, 6]
--> ["2023-11-14 22:12:00", "2023-11-14 22:16:00", 2, 10]
--> ["2023-11-14 22:16:00", "2023-11-14 22:17:00", 1, 5]
--> ["2023-11-14 22:16:00", "2023-11-14 22:18:00", 2, 11]
--> ["2023-11-14 22:16:00", "2023-11-14 22:19:00", 2, 11]
--> ["2023-11-14 22:16:00", "2023-11-14 22:20:00", 2, 18]
SELECT window_start, lane, SUM(n) FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '5' MINUTE))
GROUP BY window_start, window_end, ROLLUP (lane);
--: window_start TIMESTAMP(3) NOT NULL | lane INT | EXPR$2 INT
--> ["2023-11-14 22:10:00", 0, 2]
--> ["2023-11-14 22:10:00", 1, 4]
--> ["2023-11-14 22:10:00", null, 6]
--> ["2023-11-14 22:15:00", 0, 10]
--> ["2023-11-14 22:15:00", 1, 12]
--> ["2023-11-14 22:15:00", null, 22]
SELECT window_start, COUNT(*) FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' DAY)) GROUP BY window_start;
--: window_start TIMESTAMP(3) NOT NULL | EXPR$1 BIGINT NOT NULL
--> ["2023-11-14 00:00:00", 8]
SELECT lane, window_end, total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS r FROM minutes) WHERE r <= 1;
--: lane INT | window_end TIMESTAMP(3) NOT NULL | total INT
--> [0, "2023-11-14 22:14:00", 2]
--> [0, "2023-11-14 22:16:00", 4]
--> [0, "2023-11-14 22:18:00", 6]
--> [1, "2023-11-14 22:15:00", 3]
--> [1, "2023-11-14 22:17:00", 5]
--> [1, "2023-11-14 22:20:00", 7]
SELECT n, window_start FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ts DESC) AS r
  FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE))) WHERE r = 1;
--: n INT | window_start TIMESTAMP(3) NOT NULL
--> [2, "2023-11-14 22:12:00"]
--> [4, "2023-11-14 22:14:00"]
--> [6, "2023-11-14 22:16:00"]
--> [7, "2023-11-14 22:18:00"]
SELECT l.window_start, l.total, r.total AS other FROM minutes l JOIN minutes r
ON l.window_start = r.window_start AND l.window_end = r.window_end AND l.lane < r.lane;
--: window_start TIMESTAMP(3) NOT NULL | total INT | other INT
--> ["2023-11-14 22:13:00", 2, 1]
SELECT TUMBLE_START(wt, INTERVAL '5' MINUTE), SUM(total) FROM minutes GROUP BY TUMBLE(wt, INTERVAL '5' MINUTE);
--: EXPR$0 TIMESTAMP(3) NOT NULL | EXPR$1 INT
--> ["2023-11-14 22:10:00", 6]
--> ["2023-11-14 22:15:00", 22]
SELECT lane, TUMBLE_START(ts, INTERVAL '2' MINUTE), TUMBLE_END(ts, INTERVAL '2' MINUTE),
  TUMBLE_ROWTIME(ts, INTERVAL '2' MINUTE), COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '2' MINUTE), lane;
--: lane INT | EXPR$1 TIMESTAMP(3) NOT NULL | EXPR$2 TIMESTAMP(3) NOT NULL | EXPR$3 TIMESTAMP(3) | EXPR$4 BIGINT NOT NULL
--> [0, "2023-11-14 22:12:00", "2023-11-14 22:14:00", "2023-11-14 22:13:59.999000", 2]
--> [0, "2023-11-14 22:14:00", "2023-11-14 22:16:00", "2023-11-14 22:15:59.999000", 1]
--> [0, "2023-11-14 22:16:00", "2023-11-14 22:18:00", "2023-11-14 22:17:59.999000", 1]
--> [1, "2023-11-14 22:12:00", "2023-11-14 22:14:00", "2023-11-14 22:13:59.999000", 1]
--> [1, "2023-11-14 22:14:00", "2023-11-14 22:16:00", "2023-11-14 22:15:59.999000", 1]
--> [1, "2023-11-14 22:16:00", "2023-11-14 22:18:00", "2023-11-14 22:17:59.999000", 1]
--> [1, "2023-11-14 22:18:00", "2023-11-14 22:20:00", "2023-11-14 22:19:59.999000", 1]
SELECT HOP_START(ts, INTERVAL '2' MINUTE, INTERVAL '3' MINUTE), HOP_END(ts, INTERVAL '2' MINUTE, INTERVAL '3' MINUTE), SUM(n)
FROM e GROUP BY HOP(ts, INTERVAL '2' MINUTE, INTERVAL '3' MINUTE) HAVING COUNT(*) > 1;
--: EXPR$0 TIMESTAMP(3) NOT NULL | EXPR$1 TIMESTAMP(3) NOT NULL | EXPR$2 INT
--> ["2023-11-14 22:12:00", "2023-11-14 22:15:00", 6]
--> ["2023-11-14 22:14:00", "2023-11-14 22:17:00", 12]
--> ["2023-11-14 22:16:00", "2023-11-14 22:19:00", 11]
SELECT SESSION_START(ts, INTERVAL '49' SECOND), SESSION_END(ts, INTERVAL '49' SECOND), COUNT(*)
FROM e GROUP BY SESSION(ts, INTERVAL '49' SECOND);
--: EXPR$0 TIMESTAMP(3) NOT NULL | EXPR$1 TIMESTAMP(3) NOT NULL | EXPR$2 BIGINT NOT NULL
--> ["2023-11-14 22:13:20", "2023-11-14 22:16:01", 5]
--> ["2023-11-14 22:16:15", "2023-11-14 22:17:04", 1]
--> ["2023-11-14 22:17:32", "2023-11-14 22:18:21", 1]
--> ["2023-11-14 22:19:03", "2023-11-14 22:19:52", 1]
SELECT lane, SESSION_END(ts, INTERVAL '1' MINUTE), SUM(n) FROM e GROUP BY lane, SESSION(ts, INTERVAL '1' MINUTE);
--: lane INT | EXPR$1 TIMESTAMP(3) NOT NULL | EXPR$2 INT
--> [0, "2023-11-14 22:14:48", 2]
--> [0, "2023-11-14 22:16:12", 4]
--> [0, "2023-11-14 22:18:32", 6]
--> [1, "2023-11-14 22:15:23", 4]
--> [1, "2023-11-14 22:17:15", 5]
--> [1, "2023-11-14 22:20:03", 7]
SELECT n, SUM(n) OVER (PARTITION BY lane ORDER BY ts RANGE BETWEEN INTERVAL '90' SECOND PRECEDING AND CURRENT ROW) FROM e;
--: n INT | EXPR$1 INT
--> [0, 0]
--> [1, 1]
--> [2, 2]
--> [3, 4]
--> [4, 6]
--> [5, 5]
--> [6, 6]
--> [7, 7]
SELECT n, LAG(n) OVER (PARTITION BY lane ORDER BY ts) FROM e;
--: n INT | EXPR$1 INT
--> [0, null]
--> [1, null]
--> [2, 0]
--> [3, 1]
--> [4, 2]
--> [5, 3]
--> [6, 4]
--> [7, 5]
SELECT n, COUNT(*) OVER (PARTITION BY lane ORDER BY pt ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM e;
--: n INT | EXPR$1 BIGINT NOT NULL
--> [0, 1]
--> [1, 1]
--> [2, 2]
--> [3, 2]
--> [4, 2]
--> [5, 2]
--> [6, 2]
--> [7, 2]
SELECT n FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY lane ORDER BY pt DESC) AS r FROM e) WHERE r = 1;
--: n INT
--> [6]
--> [7]
SELECT n FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY lane ORDER BY PROCTIME()) AS r FROM e) WHERE r = 1;
--: n INT
--> [0]
--> [1]
SELECT lane, FIRST_VALUE(n), LAST_VALUE(n), LISTAGG(CAST(n AS STRING), '-') FROM e GROUP BY lane;
--: lane INT | EXPR$1 INT | EXPR$2 INT | EXPR$3 STRING
--> [0, 0, 6, "0-2-4-6"]
--> [1, 1, 7, "1-3-5-7"]
SELECT l.n, r.n AS m FROM e l, e r WHERE l.lane = r.lane AND r.ts BETWEEN l.ts + INTERVAL '1' SECOND AND l.ts + INTERVAL '1' MINUTE;
--: n INT | m INT
--> [0, 2]
--> [1, 3]
SELECT * FROM TABLE(CUMULATE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE, INTERVAL '5' MINUTE));
--! CumulativeWindowAssigner requires size must be an integral multiple of step.
SELECT * FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(n), INTERVAL '1' MINUTE));
--! The window function TUMBLE(TABLE table_name, DESCRIPTOR(timecol), datetime interval[, datetime interval]) requ
SELECT COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MONTH);
--! Window aggregate only support SECOND, MINUTE, HOUR, DAY as the time unit. MONTH and YEAR time unit are not sup
SELECT TUMBLE_END(ts, INTERVAL '1' HOUR) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--! Call to auxiliary group function 'TUMBLE_END' must have matching call to group function '$TUMBLE' in GROUP BY
CREATE TABLE tied (n INT, ts AS TO_TIMESTAMP(FROM_UNIXTIME(1700000000 + n / 2)), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '7');
SELECT n FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY n / 4 ORDER BY ts DESC) AS r FROM tied) WHERE r = 1;
--: n INT
--> [3]
--> [7]
SELECT n FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY n / 4 ORDER BY ts) AS r FROM tied) WHERE r = 1;
--: n INT
--> [0]
--> [4]
SELECT n FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY n / 4 ORDER BY n / 2 DESC) AS r FROM tied) WHERE r = 1;
--: n INT
--> [2]
--> [6]
SET 'table.local-time-zone' = 'Asia/Kolkata';
CREATE TABLE z (n INT, ts AS TO_TIMESTAMP_LTZ(1700000000 + n * 20000, 0), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '7');
SELECT n, window_start, window_end, CAST(window_time AS STRING)
FROM TABLE(TUMBLE(TABLE z, DESCRIPTOR(ts), INTERVAL '1' DAY));
--: n INT | window_start TIMESTAMP(3) NOT NULL | window_end TIMESTAMP(3) NOT NULL | EXPR$3 STRING NOT NULL
--> [0, "2023-11-15 00:00:00", "2023-11-16 00:00:00", "2023-11-15 23:59:59.999"]
--> [1, "2023-11-15 00:00:00", "2023-11-16 00:00:00", "2023-11-15 23:59:59.999"]
--> [2, "2023-11-15 00:00:00", "2023-11-16 00:00:00", "2023-11-15 23:59:59.999"]
--> [3, "2023-11-15 00:00:00", "2023-11-16 00:00:00", "2023-11-15 23:59:59.999"]
--> [4, "2023-11-16 00:00:00", "2023-11-17 00:00:00", "2023-11-16 23:59:59.999"]
--> [5, "2023-11-16 00:00:00", "2023-11-17 00:00:00", "2023-11-16 23:59:59.999"]
--> [6, "2023-11-16 00:00:00", "2023-11-17 00:00:00", "2023-11-16 23:59:59.999"]
--> [7, "2023-11-16 00:00:00", "2023-11-17 00:00:00", "2023-11-16 23:59:59.999"]
SELECT TUMBLE_START(ts, INTERVAL '12' HOUR), SUM(n) FROM z GROUP BY TUMBLE(ts, INTERVAL '12' HOUR);
--: EXPR$0 TIMESTAMP(3) NOT NULL | EXPR$1 INT
--> ["2023-11-15 00:00:00", 1]
--> ["2023-11-15 12:00:00", 5]
--> ["2023-11-16 00:00:00", 9]
--> ["2023-11-16 12:00:00", 13]
