-- A second run of a rollup brings older and newer times than the stored ones.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '12');
CREATE TABLE highs (k INT PRIMARY KEY NOT ENFORCED, total INT, ts BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ',
  'index.bootstrap.enabled' = 'true');
INSERT INTO highs SELECT MOD(n, 3), SUM(n), MAX(n) FROM feed GROUP BY MOD(n, 3);
INSERT INTO highs SELECT MOD(n, 3), -SUM(n), MAX(n * MOD(n, 3)) FROM feed WHERE n < 10 GROUP BY MOD(n, 3);
SELECT * FROM highs;
--> {"k":0,"total":30,"ts":12}
--> {"k":1,"total":22,"ts":10}
--> {"k":2,"total":-15,"ts":16}
