-- A copy of a keyed table keeps its ordering field for later statements.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src');
INSERT INTO src VALUES (1, 'a', 5), (2, 'b', 5);
CREATE TABLE t WITH ('path' = '${WAREHOUSE}/result') LIKE src;
INSERT INTO t SELECT * FROM src;
INSERT INTO t SELECT id, 'again', id * 4 FROM src;
SELECT * FROM t;
--> {"id":1,"v":"a","ts":5}
--> {"id":2,"v":"again","ts":8}
