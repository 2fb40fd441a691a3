-- write.insert.cluster merges small files, and keeps repeated keys.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts BIGINT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'write.operation' = 'insert', 'write.insert.cluster' = 'true');
INSERT INTO t VALUES (1, 'a', 10), (1, 'b', 5), (2, 'c', 10);
INSERT INTO t VALUES (2, 'f', 2), (4, 'g', 1);
SELECT * FROM t;
--> {"id":1,"v":"a","ts":10}
--> {"id":1,"v":"b","ts":5}
--> {"id":2,"v":"c","ts":10}
--> {"id":2,"v":"f","ts":2}
--> {"id":4,"v":"g","ts":1}
