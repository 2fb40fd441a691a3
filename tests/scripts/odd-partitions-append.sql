-- Empty and NULL partition values in a bulk insert, with a second level of numbers.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, p STRING, q INT, v STRING) PARTITIONED BY (p, q)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'write.operation' = 'bulk_insert');
INSERT INTO t VALUES (1, '', 1, 'a'), (2, CAST(NULL AS STRING), CAST(NULL AS INT), 'b'), (4, '北 京', -1, 'd');
SELECT * FROM t;
--> {"id":1,"p":"","q":1,"v":"a"}
--> {"id":2,"p":null,"q":null,"v":"b"}
--> {"id":4,"p":"北 京","q":-1,"v":"d"}
