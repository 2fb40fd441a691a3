-- write.precombine under the insert operation.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts BIGINT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'write.operation' = 'insert', 'write.precombine' = 'true');
INSERT INTO t VALUES (1, 'a', 10), (1, 'b', 5), (2, 'c', 10), (2, 'd', 20);
SELECT * FROM t;
--> {"id":1,"v":"a","ts":10}
--> {"id":1,"v":"b","ts":5}
--> {"id":2,"v":"c","ts":10}
--> {"id":2,"v":"d","ts":20}
