-- ROW_NUMBER and counts over a source that holds its declared key several times.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src', 'write.operation' = 'insert');
INSERT INTO src VALUES (1, 'a', 2), (1, 'b', 3), (1, 'c', 1), (2, 'd', 1);
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, c BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT id, v, c FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) rn,
  COUNT(*) OVER (PARTITION BY id) c FROM src) WHERE rn = 1;
SELECT * FROM t;
--> {"id":1,"v":"b","c":3}
--> {"id":2,"v":"d","c":1}
