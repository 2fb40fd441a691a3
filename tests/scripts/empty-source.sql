-- A table to which no row was ever written is empty.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, v STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src');
INSERT INTO src SELECT * FROM (VALUES (1, 'a')) AS v (id, v) WHERE id > RAND() + 5;
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, c BIGINT, m STRING)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT 1, COUNT(*), MAX(v) FROM src;
SELECT * FROM t;
--> {"id":1,"c":0,"m":null}
