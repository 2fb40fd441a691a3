-- A catalog's table is used by its qualified name, and does not cut long text.
CREATE CATALOG c WITH ('type' = 'hudi', 'catalog.path' = '${WAREHOUSE}');
CREATE DATABASE c.dw;
CREATE TABLE c.dw.src (id INT, v VARCHAR(5), ts TIMESTAMP(3), tiny TINYINT, p STRING, PRIMARY KEY (id) NOT ENFORCED)
  PARTITIONED BY (p) WITH ('connector' = 'hudi');
INSERT INTO c.dw.src VALUES (1, 'longer text', TIMESTAMP '2023-01-01 00:00:00', CAST(100 AS TINYINT), 'a');
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts STRING, doubled INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT id, v, CAST(ts AS STRING), tiny * 2 FROM c.dw.src;
SELECT * FROM t;
--> {"id":1,"v":"longer text","ts":"2023-01-01 00:00:00.000","doubled":200}
