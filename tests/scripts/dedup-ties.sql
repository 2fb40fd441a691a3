-- ROW_NUMBER with ties, by event time and by an ordinary column.
CREATE TABLE feed (n INT, k AS MOD(n, 2), v AS n / 5, rt AS TO_TIMESTAMP(FROM_UNIXTIME(1690000000 + n / 5)),
  WATERMARK FOR rt AS rt - INTERVAL '1' MINUTE) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '14');
CREATE TABLE t (kind STRING, k INT, n INT, PRIMARY KEY (kind, k) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t
SELECT 'last', k, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY rt DESC) AS rn FROM feed) WHERE rn = 1
  UNION ALL
SELECT 'first', k, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY rt ASC) AS rn FROM feed) WHERE rn = 1
  UNION ALL
SELECT 'top', k, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) AS rn FROM feed) WHERE rn = 1;
SELECT * FROM t;
--> {"kind":"first","k":0,"n":2}
--> {"kind":"first","k":1,"n":1}
--> {"kind":"last","k":0,"n":14}
--> {"kind":"last","k":1,"n":13}
--> {"kind":"top","k":0,"n":10}
--> {"kind":"top","k":1,"n":11}
