-- INSERT OVERWRITE without PARTITION on a partitioned table, with repeated keys.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts BIGINT, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t VALUES (1, 'a', 10, 'x'), (2, 'b', 10, 'y'), (3, 'c', 10, 'z');
INSERT OVERWRITE t VALUES (1, 'older', 5, 'x'), (4, 'd', 9, 'x'), (4, 'e', 1, 'x');
SELECT * FROM t;
--> {"id":1,"v":"older","ts":5,"p":"x"}
--> {"id":4,"v":"d","ts":9,"p":"x"}
