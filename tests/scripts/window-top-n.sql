-- The best item of each window, in local time.
SET 'table.local-time-zone' = 'Asia/Shanghai';
CREATE TABLE feed (n BIGINT, item AS MOD(n * n, 3), rt AS TO_TIMESTAMP_LTZ(1690000000 + n * 3000, 0),
  WATERMARK FOR rt AS rt - INTERVAL '5' SECONDS) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '40');
CREATE TABLE t (stt STRING, edt TIMESTAMP(3), item BIGINT, c BIGINT, epoch_ms BIGINT, PRIMARY KEY (stt) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT DATE_FORMAT(window_start, 'yyyy-MM-dd HH:mm:ss'), window_end, item, c,
  UNIX_TIMESTAMP(CAST(window_start AS STRING)) * 1000
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY c DESC, item) AS rownum
  FROM (SELECT window_start, window_end, item, COUNT(1) c
  FROM TABLE(TUMBLE(TABLE feed, DESCRIPTOR(rt), INTERVAL '8' HOUR))
    GROUP BY window_start, window_end, item)) WHERE rownum <= 1;
SELECT * FROM t;
--> {"stt":"2023-07-22 08:00:00","edt":"2023-07-22 16:00:00.000","item":1,"c":3,"epoch_ms":1689984000000}
--> {"stt":"2023-07-22 16:00:00","edt":"2023-07-23 00:00:00.000","item":1,"c":6,"epoch_ms":1690012800000}
--> {"stt":"2023-07-23 00:00:00","edt":"2023-07-23 08:00:00.000","item":1,"c":7,"epoch_ms":1690041600000}
--> {"stt":"2023-07-23 08:00:00","edt":"2023-07-23 16:00:00.000","item":1,"c":6,"epoch_ms":1690070400000}
--> {"stt":"2023-07-23 16:00:00","edt":"2023-07-24 00:00:00.000","item":1,"c":5,"epoch_ms":1690099200000}
