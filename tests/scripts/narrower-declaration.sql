-- A table is read through a declaration with fewer columns in another order.
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, a STRING, b DOUBLE, p INT) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src', 'table.type' = 'MERGE_ON_READ');
INSERT INTO src VALUES (1, 'x', 1.5, 10), (2, 'y', 2.5, 20), (3, 'z', 3.5, 20);
CREATE TABLE narrow (b DOUBLE, p INT, id INT PRIMARY KEY NOT ENFORCED) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src', 'table.type' = 'MERGE_ON_READ');
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, b DOUBLE) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT id, b FROM narrow WHERE p = 20 AND b <> 2.5;
SELECT * FROM t;
--> {"id":3,"b":3.5}
