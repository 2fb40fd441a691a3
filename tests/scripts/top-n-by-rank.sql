-- A streaming top-N over a rollup, keyed by rank, into a table with a changelog.
CREATE TABLE feed (n INT, shop AS MOD(n, 2), item AS MOD(n * 7, 5)) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '30');
CREATE TABLE t (shop INT, rn BIGINT, item INT, total INT, PRIMARY KEY (shop, rn) NOT ENFORCED) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ', 'changelog.enabled' = 'true');
INSERT INTO t SELECT shop, rn, item, total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY total DESC, item) rn
  FROM (SELECT shop, item, SUM(n) total FROM feed GROUP BY shop, item)) WHERE rn <= 2;
SELECT * FROM t;
--> {"shop":0,"rn":1,"item":0,"total":60}
--> {"shop":0,"rn":2,"item":1,"total":54}
--> {"shop":1,"rn":1,"item":3,"total":57}
--> {"shop":1,"rn":2,"item":4,"total":51}
