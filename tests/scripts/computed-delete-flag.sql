-- A flag made by the query deletes rows.
CREATE TABLE changes (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '12');
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT, `_hoodie_is_deleted` BOOLEAN, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ', 'precombine.field' = 'n');
INSERT INTO t SELECT MOD(n, 5), n, n IN (2, 9, 11), IF(MOD(n, 5) < 2, 'lo', 'hi') FROM changes;
SELECT * FROM t;
--> {"id":0,"n":10,"_hoodie_is_deleted":false,"p":"lo"}
--> {"id":2,"n":12,"_hoodie_is_deleted":false,"p":"hi"}
--> {"id":3,"n":8,"_hoodie_is_deleted":false,"p":"hi"}
