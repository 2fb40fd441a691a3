-- A decimal ordering field with ties, under a composite key and DefaultHoodieRecordPayload.
CREATE TABLE t (a STRING, b DATE, v STRING, ver DECIMAL(5, 1), PRIMARY KEY (b, a) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'payload.class' = 'org.apache.hudi.common.model.DefaultHoodieRecordPayload', 'write.precombine.field' = 'ver',
  'index.bootstrap.enabled' = 'true');
INSERT INTO t VALUES ('x', DATE '2023-01-01', 'first', 9.5), ('x', DATE '2023-01-01', 'tie', 9.5), ('y',
  DATE '2023-01-01', 'a', 10),
  ('z', DATE '2023-01-02', 'a', -1);
INSERT INTO t VALUES ('y', DATE '2023-01-01', 'lower', 9.9), ('z', DATE '2023-01-02', 'tie', -1.0);
SELECT * FROM t;
--> {"a":"x","b":"2023-01-01","v":"tie","ver":9.5}
--> {"a":"y","b":"2023-01-01","v":"a","ver":10.0}
--> {"a":"z","b":"2023-01-02","v":"tie","ver":-1.0}
