SET execution.checkpointing.interval = 50ms;
CREATE TABLE s (a INT, b INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100',
  'fields.a.min' = '1', 'fields.a.max' = '1', 'fields.b.min' = '2', 'fields.b.max' = '2');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');

INSERT INTO t SELECT a, a FROM s;
INSERT INTO t SELECT b, a FROM s;
SELECT * FROM t;
--> k,v
--> 1,1
--> 2,1
--* committed 5 rows as 2

INSERT INTO t SELECT a, a FROM s WHERE b = 2;
--* belongs to an INSERT with another WHERE or key

INSERT INTO t SELECT a, a FROM s;
INSERT INTO t SELECT a, b FROM s;
--! the two would share one stored position
