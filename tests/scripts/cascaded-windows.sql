-- Minutes are rolled up into five minutes.
CREATE TABLE feed (n INT, k AS MOD(n, 2), rt AS TO_TIMESTAMP(FROM_UNIXTIME(1690000000 + n * 20)),
  WATERMARK FOR rt AS rt) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '40');
CREATE VIEW minutes AS SELECT k, TUMBLE_ROWTIME(rt, INTERVAL '1' MINUTE) AS rt, SUM(n) AS s FROM feed
  GROUP BY k, TUMBLE(rt, INTERVAL '1' MINUTE);
CREATE TABLE t (k INT, w TIMESTAMP(3), best INT, spread DOUBLE, PRIMARY KEY (k, w) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT k, TUMBLE_START(rt, INTERVAL '5' MINUTE), MAX(s), ROUND(STDDEV_POP(CAST(s AS DOUBLE)), 6)
FROM minutes GROUP BY k, TUMBLE(rt, INTERVAL '5' MINUTE);
SELECT * FROM t;
--> {"k":0,"w":"2023-07-22 04:25:00.000","best":10,"spread":3.399346}
--> {"k":0,"w":"2023-07-22 04:30:00.000","best":46,"spread":11.426285}
--> {"k":0,"w":"2023-07-22 04:35:00.000","best":70,"spread":16.569852}
--> {"k":0,"w":"2023-07-22 04:40:00.000","best":40,"spread":0.0}
--> {"k":1,"w":"2023-07-22 04:25:00.000","best":16,"spread":5.436502}
--> {"k":1,"w":"2023-07-22 04:30:00.000","best":40,"spread":9.907573}
--> {"k":1,"w":"2023-07-22 04:35:00.000","best":76,"spread":17.520274}
