-- Event times that go back, by less than the watermark allows.
CREATE TABLE feed (n INT, rt AS TO_TIMESTAMP(FROM_UNIXTIME(1690000000 + n * 10 - MOD(n, 3) * 25)),
  WATERMARK FOR rt AS rt - INTERVAL '1' MINUTE) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '40');
CREATE TABLE t (w TIMESTAMP(3) PRIMARY KEY NOT ENFORCED, wt TIMESTAMP(3), c BIGINT, first_n INT, last_n INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT window_start, window_time, COUNT(*), MIN(n), MAX(n)
FROM TABLE(HOP(TABLE feed, DESCRIPTOR(rt), INTERVAL '1' MINUTE, INTERVAL '2' MINUTES))
  GROUP BY window_start, window_end, window_time;
SELECT * FROM t;
--> {"w":"2023-07-22 04:25:00.000","wt":"2023-07-22 04:26:59.999","c":4,"first_n":1,"last_n":5}
--> {"w":"2023-07-22 04:26:00.000","wt":"2023-07-22 04:27:59.999","c":10,"first_n":1,"last_n":11}
--> {"w":"2023-07-22 04:27:00.000","wt":"2023-07-22 04:28:59.999","c":12,"first_n":3,"last_n":17}
--> {"w":"2023-07-22 04:28:00.000","wt":"2023-07-22 04:29:59.999","c":12,"first_n":9,"last_n":23}
--> {"w":"2023-07-22 04:29:00.000","wt":"2023-07-22 04:30:59.999","c":12,"first_n":15,"last_n":29}
--> {"w":"2023-07-22 04:30:00.000","wt":"2023-07-22 04:31:59.999","c":12,"first_n":21,"last_n":35}
--> {"w":"2023-07-22 04:31:00.000","wt":"2023-07-22 04:32:59.999","c":11,"first_n":27,"last_n":40}
--> {"w":"2023-07-22 04:32:00.000","wt":"2023-07-22 04:33:59.999","c":6,"first_n":33,"last_n":40}
--> {"w":"2023-07-22 04:33:00.000","wt":"2023-07-22 04:34:59.999","c":1,"first_n":39,"last_n":39}
