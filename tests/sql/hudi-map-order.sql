-- The order in which Spark reads this map from the log that Flink writes.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, m MAP<STRING, INT>)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t VALUES (1, MAP['height', 1, 'width', 2, 'depth', 3]);
SELECT REPLACE(CAST(m AS STRING), ',', '') AS m FROM t;
--> m
--> {width=2 depth=3 height=1}
