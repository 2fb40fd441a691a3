-- An instant in the result.
SET 'table.local-time-zone' = 'Asia/Shanghai';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, a TIMESTAMP_LTZ(3), b TIMESTAMP(3))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t VALUES (1, TIMESTAMP '2023-01-01 08:00:00.123', TIMESTAMP '2023-01-01 08:00:00.123');
SELECT * FROM t;
--> {"id":1,"a":"2023-01-01 08:00:00.123","b":"2023-01-01 08:00:00.123"}
