-- _hoodie_is_deleted in a log, with older, equal and newer ordering values.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts BIGINT, _hoodie_is_deleted BOOLEAN)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t VALUES (1, 'a', 10, false), (2, 'b', 10, false), (3, 'c', 10, false), (4, 'd', 10, false), (7, 'g', 1,
  true);
INSERT INTO t VALUES (1, 'x', 5, true), (2, 'x', 10, true), (3, 'x', 15, true), (5, 'x', 1, true),
  (6, 'f', 1, CAST(NULL AS BOOLEAN));
SELECT * FROM t;
--> {"id":1,"v":"a","ts":10,"_hoodie_is_deleted":false}
--> {"id":4,"v":"d","ts":10,"_hoodie_is_deleted":false}
--> {"id":6,"v":"f","ts":1,"_hoodie_is_deleted":null}
