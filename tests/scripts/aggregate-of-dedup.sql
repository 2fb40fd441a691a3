-- A rollup of the latest row of each key; groups that empty are deleted.
CREATE TABLE feed (n INT, k AS MOD(n, 5), state AS CASE WHEN n < 8 THEN 'new' WHEN n < 14 THEN 'paid' ELSE 'sent' END)
  WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '16');
CREATE TABLE t (state STRING PRIMARY KEY NOT ENFORCED, c BIGINT, lo INT, mean DOUBLE, ts INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT state, COUNT(*), MIN(n), AVG(CAST(n AS DOUBLE)), MAX(n)
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY n DESC) rn FROM feed) x WHERE x.rn = 1 GROUP BY state;
SELECT * FROM t;
--> {"state":"paid","c":2,"lo":12,"mean":12.5,"ts":13}
--> {"state":"sent","c":3,"lo":14,"mean":15.0,"ts":16}
