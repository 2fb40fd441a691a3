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
SELECT * FROM minutes;
SELECT window_start, COUNT(*) FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE, INTERVAL '30' SECOND))
GROUP BY window_start, window_end;
SELECT window_end, MAX(n) FROM TABLE(TUMBLE(DATA => TABLE e, TIMECOL => DESCRIPTOR(ts), SIZE => INTERVAL '3' MINUTE))
WHERE lane = 1 GROUP BY window_start, window_end;
SELECT window_start, window_end, SUM(n) FROM TABLE(HOP(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE, INTERVAL '4' MINUTE))
GROUP BY window_start, window_end;
SELECT window_start, window_end, COUNT(DISTINCT lane), SUM(n)
FROM TABLE(CUMULATE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '4' MINUTE)) GROUP BY window_start, window_end;
SELECT window_start, lane, SUM(n) FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '5' MINUTE))
GROUP BY window_start, window_end, ROLLUP (lane);
SELECT window_start, COUNT(*) FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' DAY)) GROUP BY window_start;
SELECT lane, window_end, total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS r FROM minutes) WHERE r <= 1;
SELECT n, window_start FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ts DESC) AS r
  FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE))) WHERE r = 1;
SELECT l.window_start, l.total, r.total AS other FROM minutes l JOIN minutes r
ON l.window_start = r.window_start AND l.window_end = r.window_end AND l.lane < r.lane;
SELECT TUMBLE_START(wt, INTERVAL '5' MINUTE), SUM(total) FROM minutes GROUP BY TUMBLE(wt, INTERVAL '5' MINUTE);
SELECT lane, TUMBLE_START(ts, INTERVAL '2' MINUTE), TUMBLE_END(ts, INTERVAL '2' MINUTE),
  TUMBLE_ROWTIME(ts, INTERVAL '2' MINUTE), COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '2' MINUTE), lane;
SELECT HOP_START(ts, INTERVAL '2' MINUTE, INTERVAL '3' MINUTE), HOP_END(ts, INTERVAL '2' MINUTE, INTERVAL '3' MINUTE), SUM(n)
FROM e GROUP BY HOP(ts, INTERVAL '2' MINUTE, INTERVAL '3' MINUTE) HAVING COUNT(*) > 1;
SELECT SESSION_START(ts, INTERVAL '49' SECOND), SESSION_END(ts, INTERVAL '49' SECOND), COUNT(*)
FROM e GROUP BY SESSION(ts, INTERVAL '49' SECOND);
SELECT lane, SESSION_END(ts, INTERVAL '1' MINUTE), SUM(n) FROM e GROUP BY lane, SESSION(ts, INTERVAL '1' MINUTE);
SELECT n, SUM(n) OVER (PARTITION BY lane ORDER BY ts RANGE BETWEEN INTERVAL '90' SECOND PRECEDING AND CURRENT ROW) FROM e;
SELECT n, LAG(n) OVER (PARTITION BY lane ORDER BY ts) FROM e;
SELECT n, COUNT(*) OVER (PARTITION BY lane ORDER BY pt ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM e;
SELECT n FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY lane ORDER BY pt DESC) AS r FROM e) WHERE r = 1;
SELECT n FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY lane ORDER BY PROCTIME()) AS r FROM e) WHERE r = 1;
SELECT lane, FIRST_VALUE(n), LAST_VALUE(n), LISTAGG(CAST(n AS STRING), '-') FROM e GROUP BY lane;
SELECT l.n, r.n AS m FROM e l, e r WHERE l.lane = r.lane AND r.ts BETWEEN l.ts + INTERVAL '1' SECOND AND l.ts + INTERVAL '1' MINUTE;
SELECT * FROM TABLE(CUMULATE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE, INTERVAL '5' MINUTE));
SELECT * FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(n), INTERVAL '1' MINUTE));
SELECT COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MONTH);
SELECT TUMBLE_END(ts, INTERVAL '1' HOUR) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
SET 'table.local-time-zone' = 'Asia/Kolkata';
CREATE TABLE z (n INT, ts AS TO_TIMESTAMP_LTZ(1700000000 + n * 20000, 0), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '7');
SELECT window_start, window_end, CAST(window_time AS STRING), COUNT(*)
FROM TABLE(TUMBLE(TABLE z, DESCRIPTOR(ts), INTERVAL '1' DAY)) GROUP BY window_start, window_end, window_time;
SELECT TUMBLE_START(ts, INTERVAL '12' HOUR), SUM(n) FROM z GROUP BY TUMBLE(ts, INTERVAL '12' HOUR);
