-- A rollup's row moves to another partition as it grows.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '10');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, total INT, tier STRING) PARTITIONED BY (tier)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t SELECT MOD(n, 4), SUM(n), IF(SUM(n) > 12, 'gold', 'tin') FROM feed GROUP BY MOD(n, 4);
SELECT * FROM t;
--> {"k":0,"total":12,"tier":"tin"}
--> {"k":1,"total":15,"tier":"gold"}
--> {"k":2,"total":18,"tier":"gold"}
--> {"k":3,"total":10,"tier":"tin"}
