-- An incremental read with no start gives the latest commit.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, v STRING)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src', 'table.type' = 'MERGE_ON_READ');
INSERT INTO src VALUES (1, 'a'), (2, 'b');
INSERT INTO src VALUES (2, 'B'), (3, 'c');
CREATE TABLE t (id INT, v STRING, PRIMARY KEY (id, v) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT * FROM src /*+ OPTIONS('hoodie.datasource.query.type' = 'incremental') */;
SELECT * FROM t;
--> {"id":2,"v":"B"}
--> {"id":3,"v":"c"}
