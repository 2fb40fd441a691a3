-- A TIMESTAMP partition by day, in a merge-on-read table.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts TIMESTAMP(3)) PARTITIONED BY (ts)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ',
  'write.partition.format' = 'yyyy-MM-dd');
INSERT INTO t VALUES (1, 'a', TIMESTAMP '2023-01-31 10:00:00'), (2, 'b', TIMESTAMP '2023-02-01 11:30:00');
SELECT * FROM t;
--> {"id":1,"v":"a","ts":"2023-01-31 10:00:00.000"}
--> {"id":2,"v":"b","ts":"2023-02-01 11:30:00.000"}
