-- A table with a changelog is loaded by a rollup, then rolled up again.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '14');
CREATE TABLE mid (k INT PRIMARY KEY NOT ENFORCED, c BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/mid', 'table.type' = 'MERGE_ON_READ',
  'changelog.enabled' = 'true');
INSERT INTO mid SELECT MOD(n, 4), COUNT(*) FROM feed GROUP BY MOD(n, 4);
CREATE TABLE t (c BIGINT PRIMARY KEY NOT ENFORCED, groups_ BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT c, COUNT(*) FROM mid GROUP BY c;
SELECT * FROM t;
--> {"c":3,"groups_":2}
--> {"c":4,"groups_":2}
