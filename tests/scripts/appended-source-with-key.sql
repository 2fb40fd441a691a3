-- A source declares a key but holds it twice; a copy keeps the newest.
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src', 'write.operation' = 'insert');
INSERT INTO src VALUES (1, 'a', 2), (1, 'b', 3), (1, 'c', 1), (2, 'd', 1);
CREATE TABLE t WITH ('path' = '${WAREHOUSE}/result', 'write.operation' = 'upsert') LIKE src;
INSERT INTO t SELECT * FROM src;
SELECT * FROM t;
--> {"id":1,"v":"b","ts":3}
--> {"id":2,"v":"d","ts":1}
