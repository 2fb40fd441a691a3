-- The overwrite operations can also be named by an option.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y');
INSERT INTO t /*+ OPTIONS('write.operation' = 'insert_overwrite') */ VALUES (3, 'c', 'x');
SELECT * FROM t;
--> {"id":2,"v":"b","p":"y"}
--> {"id":3,"v":"c","p":"x"}
