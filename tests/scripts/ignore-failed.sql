-- Leave to skip bad records changes nothing when there are none.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, seq BIGINT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'precombine.field' = 'seq', 'write.ignore.failed' = 'true');
INSERT INTO t VALUES (1, 'a', 10), (1, 'b', 5), (2, 'c', 10), (2, 'd', 20);
SELECT * FROM t;
--> {"id":1,"v":"a","seq":10}
--> {"id":2,"v":"d","seq":20}
