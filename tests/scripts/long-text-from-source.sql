-- STRING values go into shorter VARCHAR columns, from a table and from VALUES.
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, s STRING, v VARCHAR(8), d DECIMAL(10, 4), ts TIMESTAMP(6))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src');
INSERT INTO src VALUES (1, 'a rather long text', '12345678', 1234.5678, TIMESTAMP '2023-01-01 00:00:00.999999'),
  (2, 'ab', 'longer than eight', 1.005, TIMESTAMP '2023-01-01 00:00:00.5');
CREATE TABLE t (id INT
  PRIMARY KEY NOT ENFORCED, s VARCHAR(4), v VARCHAR(4), whole STRING, d DECIMAL(4, 2), ts TIMESTAMP(3))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT id, s, v, v, d, ts FROM src;
SELECT * FROM t;
--> {"id":1,"s":"a ra","v":"1234","whole":"12345678","d":null,"ts":"2023-01-01 00:00:00.999"}
--> {"id":2,"s":"ab","v":"long","whole":"longer t","d":1.01,"ts":"2023-01-01 00:00:00.500"}
