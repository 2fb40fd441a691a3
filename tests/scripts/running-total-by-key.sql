-- Each row of an OVER window replaces the one before it in the sink.
CREATE TABLE feed (n INT, k AS MOD(n, 3), rt AS TO_TIMESTAMP(FROM_UNIXTIME(1690000000 + n)), pt AS PROCTIME(),
  WATERMARK FOR rt AS rt - INTERVAL '1' SECOND) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '30');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT, total INT, previous INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT k, n, SUM(n) OVER w, LAG(n) OVER w FROM feed WINDOW w AS (PARTITION BY k ORDER BY rt);
SELECT * FROM t;
--> {"k":0,"n":30,"total":165,"previous":27}
--> {"k":1,"n":28,"total":145,"previous":25}
--> {"k":2,"n":29,"total":155,"previous":26}
