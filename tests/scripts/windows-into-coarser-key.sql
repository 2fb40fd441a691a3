-- Later windows replace earlier ones, as the sink's key leaves out the window.
CREATE TABLE feed (n BIGINT, k AS MOD(n, 2), rt AS TO_TIMESTAMP(FROM_UNIXTIME(1690000000 + n * 50)),
  WATERMARK FOR rt AS rt) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '40');
CREATE TABLE t (kind STRING, k BIGINT, opened STRING, closed TIMESTAMP(3), c BIGINT,
  PRIMARY KEY (kind, k, opened) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT 'cumulate', k, DATE_FORMAT(window_start, 'HH:mm'), window_end, COUNT(*)
FROM TABLE(CUMULATE(TABLE feed, DESCRIPTOR(rt), INTERVAL '2' MINUTES, INTERVAL '20' MINUTES))
  GROUP BY k, window_start, window_end
UNION ALL SELECT 'tumble', k, 'any', TUMBLE_END(rt, INTERVAL '5' MINUTE), COUNT(*) FROM feed
  GROUP BY k, TUMBLE(rt, INTERVAL '5' MINUTE);
SELECT * FROM t;
--> {"kind":"cumulate","k":0,"opened":"04:20","closed":"2023-07-22 04:40:00.000","c":7}
--> {"kind":"cumulate","k":0,"opened":"04:40","closed":"2023-07-22 05:00:00.000","c":12}
--> {"kind":"cumulate","k":0,"opened":"05:00","closed":"2023-07-22 05:20:00.000","c":1}
--> {"kind":"cumulate","k":1,"opened":"04:20","closed":"2023-07-22 04:40:00.000","c":8}
--> {"kind":"cumulate","k":1,"opened":"04:40","closed":"2023-07-22 05:00:00.000","c":12}
--> {"kind":"tumble","k":0,"opened":"any","closed":"2023-07-22 05:05:00.000","c":1}
--> {"kind":"tumble","k":1,"opened":"any","closed":"2023-07-22 05:00:00.000","c":3}
