-- ORDER BY with LIMIT is a top-N in streaming mode.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '20');
CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED, score INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t SELECT n, MOD(n * 13, 23) AS score FROM feed ORDER BY score DESC LIMIT 3;
SELECT * FROM t;
--> {"n":14,"score":21}
--> {"n":5,"score":19}
--> {"n":7,"score":22}
