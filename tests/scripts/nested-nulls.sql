-- Nested values with NULLs in them, and an array of rows.
CREATE TABLE t (id INT
  PRIMARY KEY NOT ENFORCED, tags ARRAY<STRING>, who ROW<name STRING, age INT>, items ARRAY<ROW<sku STRING, n INT>>)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT 1, ARRAY['a', 'b'], ROW('x', CAST(NULL AS INT)), ARRAY[ROW('p', 1), ROW('q', 2)];
INSERT INTO t (id) VALUES (2);
SELECT * FROM t;
--> {"id":1,"tags":["a","b"],"who":{"name":"x","age":null},"items":[{"sku":"p","n":1},{"sku":"q","n":2}]}
--> {"id":2,"tags":null,"who":null,"items":null}
