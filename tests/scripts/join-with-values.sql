-- A join with a list of values.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '3000');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT, label STRING)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT MOD(n, 5), n, label FROM feed JOIN (VALUES (0, 'even'), (1, 'odd')) d (r, label) ON MOD(n, 2) = r
WHERE n > 2995;
SELECT * FROM t;
--> {"k":0,"n":3000,"label":"even"}
--> {"k":1,"n":2996,"label":"even"}
--> {"k":2,"n":2997,"label":"odd"}
--> {"k":3,"n":2998,"label":"even"}
--> {"k":4,"n":2999,"label":"odd"}
