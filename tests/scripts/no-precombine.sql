-- With no_precombine a ts column orders nothing and may be NULL.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ',
  'precombine.field' = 'no_precombine',
  'index.type' = 'BUCKET');
INSERT INTO t VALUES (1, 'a', 10), (1, 'b', 5), (2, 'c', 10), (3, 'd', CAST(NULL AS BIGINT));
INSERT INTO t (id, ts) VALUES (2, 1);
SELECT * FROM t;
--> {"id":1,"v":"b","ts":5}
--> {"id":2,"v":null,"ts":1}
--> {"id":3,"v":"d","ts":null}
