-- A full join of two rollups, then a rollup of that. Unmatched rows come and go.
CREATE TABLE a (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '20');
CREATE TABLE b (m INT) WITH (
  'connector' = 'datagen', 'fields.m.kind' = 'sequence', 'fields.m.start' = '1', 'fields.m.end' = '15');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, sa INT, cb BIGINT, ratio DECIMAL(10, 4), mean INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t
WITH x AS (SELECT MOD(n, 5) k, SUM(n) s, AVG(n) mean FROM a GROUP BY MOD(n, 5)),
  y AS (SELECT MOD(m, 4) + 3 k, COUNT(DISTINCT m / 2) c FROM b GROUP BY MOD(m, 4) + 3)
SELECT COALESCE(x.k, y.k), MAX(s), SUM(IFNULL(c, 0)), MAX(s * 1.0 / c), MIN(mean)
FROM x FULL OUTER JOIN y ON x.k = y.k GROUP BY COALESCE(x.k, y.k);
SELECT * FROM t;
--> {"k":0,"sa":50,"cb":0,"ratio":null,"mean":12}
--> {"k":1,"sa":34,"cb":0,"ratio":null,"mean":8}
--> {"k":2,"sa":38,"cb":0,"ratio":null,"mean":9}
--> {"k":3,"sa":42,"cb":3,"ratio":14.0000,"mean":10}
--> {"k":4,"sa":46,"cb":4,"ratio":11.5000,"mean":11}
--> {"k":5,"sa":null,"cb":4,"ratio":null,"mean":null}
--> {"k":6,"sa":null,"cb":4,"ratio":null,"mean":null}
