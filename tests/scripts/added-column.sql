-- A table is dropped and declared again with one more column.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t VALUES (1, 'a'), (2, 'b');
DROP TABLE IF EXISTS t;
CREATE TABLE t2 (id INT PRIMARY KEY NOT ENFORCED, v STRING, w DOUBLE)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
ALTER TABLE t2 SET ('index.bootstrap.enabled' = 'true');
INSERT INTO t2 VALUES (2, 'B', 1e3), (3, 'c', .5e0);
SELECT * FROM t2;
--> {"id":1,"v":"a","w":null}
--> {"id":2,"v":"B","w":1000.0}
--> {"id":3,"v":"c","w":0.5}
