-- Appends need no ordering value, and a missing ordering column passes.
CREATE TABLE t (uuid STRING, v STRING, ts TIMESTAMP(3))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'write.operation' = 'insert',
  'write.precombine.field' = 'update_time', 'clustering.async.enabled' = 'true', 'clustering.delta_commits' = '1');
INSERT INTO t (uuid, v) VALUES ('a', 'x'), ('a', 'y');
SELECT * FROM t;
--> {"uuid":"a","v":"x","ts":null}
--> {"uuid":"a","v":"y","ts":null}
