-- The last and the first row of each key by processing time.
CREATE TABLE feed (n INT, k AS MOD(n, 4), pt AS PROCTIME()) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '21');
CREATE TABLE t (kind STRING, k INT, n INT, PRIMARY KEY (kind, k) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t
SELECT 'last', k, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt DESC) AS rn FROM feed) WHERE rn = 1
UNION ALL
SELECT 'first', k, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt) AS rn FROM feed) WHERE rn = 1;
SELECT * FROM t;
--> {"kind":"first","k":0,"n":4}
--> {"kind":"first","k":1,"n":1}
--> {"kind":"first","k":2,"n":2}
--> {"kind":"first","k":3,"n":3}
--> {"kind":"last","k":0,"n":20}
--> {"kind":"last","k":1,"n":21}
--> {"kind":"last","k":2,"n":18}
--> {"kind":"last","k":3,"n":19}
