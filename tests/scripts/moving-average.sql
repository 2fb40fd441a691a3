-- Moving aggregates over rows and over time.
CREATE TABLE feed (n INT, k AS MOD(n, 2), price AS CAST(MOD(n * 37, 11) AS DECIMAL(6, 2)),
  rt AS TO_TIMESTAMP(FROM_UNIXTIME(1690000000 + n / 3 * 20)), WATERMARK FOR rt AS rt - INTERVAL '1' HOUR) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '12');
CREATE VIEW v AS SELECT n, k, rt, price,
  AVG(price) OVER (PARTITION BY k ORDER BY rt RANGE BETWEEN INTERVAL '30' SECOND PRECEDING AND CURRENT ROW) a FROM feed;
CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED, a DECIMAL(10, 4), s DECIMAL(10, 2))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT n, a, SUM(price) OVER (PARTITION BY k ORDER BY rt ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) FROM v;
SELECT * FROM t;
--> {"n":1,"a":4.0000,"s":4.00}
--> {"n":10,"a":6.3333,"s":19.00}
--> {"n":11,"a":3.0000,"s":9.00}
--> {"n":12,"a":5.5000,"s":21.00}
--> {"n":2,"a":8.0000,"s":8.00}
--> {"n":3,"a":4.6667,"s":5.00}
--> {"n":4,"a":6.5000,"s":13.00}
--> {"n":5,"a":4.6667,"s":14.00}
--> {"n":6,"a":5.6667,"s":15.00}
--> {"n":7,"a":5.3333,"s":16.00}
--> {"n":8,"a":5.6667,"s":17.00}
--> {"n":9,"a":3.0000,"s":18.00}
