-- A lone DATE partition, as in most first attempts.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, d DATE) PARTITIONED BY (d)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t VALUES (1, 'a', DATE '2023-01-31'), (2, 'b', DATE '2023-02-01');
SELECT * FROM t;
--> {"id":1,"v":"a","d":"2023-01-31"}
--> {"id":2,"v":"b","d":"2023-02-01"}
