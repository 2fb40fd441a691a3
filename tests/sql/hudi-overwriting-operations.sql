-- 'write.operation' can make every INSERT an overwrite, but not an UPDATE or a DELETE.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t', 'write.operation' = 'insert_overwrite_table');
INSERT INTO t VALUES (1, 'a', 'x');
INSERT INTO t VALUES (2, 'b', 'y'), (3, 'c', 'y'), (4, 'd', 'z');
UPDATE t SET v = 'B' WHERE id = 2;
DELETE FROM t WHERE id = 4;
SELECT id, v FROM t ORDER BY id;
--> id,v
--> 2,B
--> 3,c
CREATE TABLE endless (id INT) WITH ('connector' = 'datagen');
INSERT INTO t SELECT id, 'a', 'x' FROM endless;
--! needs a source that ends
CREATE TABLE flat (id INT PRIMARY KEY NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/flat', 'write.operation' = 'INSERT_OVERWRITE');
INSERT INTO flat VALUES (1);
INSERT INTO flat VALUES (2);
SELECT * FROM flat;
--> id
--> 2
