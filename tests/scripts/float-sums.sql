-- Sums of FLOAT.
CREATE TABLE feed (n INT, f AS CAST(n * 0.37 AS FLOAT)) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '60');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, s FLOAT, a FLOAT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT MOD(n, 4), SUM(f), AVG(f) FROM feed GROUP BY MOD(n, 4);
SELECT * FROM t;
--> {"k":0,"s":177.6,"a":11.84}
--> {"k":1,"s":160.95,"a":10.73}
--> {"k":2,"s":166.5,"a":11.1}
--> {"k":3,"s":172.05,"a":11.47}
