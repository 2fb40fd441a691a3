-- An append without any key, twice.
CREATE TEMPORARY TABLE t (line STRING, n INT, dt STRING) PARTITIONED BY (dt) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'write.operation' = 'insert', 'metadata.enabled' = 'FALSE');
INSERT INTO t VALUES ('a', 1, 'x'), ('a', 1, 'x'), (CAST(NULL AS STRING), 2, 'y');
INSERT INTO t PARTITION (dt = 'x') SELECT 'a', 1;
SELECT * FROM t;
--> {"line":"a","n":1,"dt":"x"}
--> {"line":"a","n":1,"dt":"x"}
--> {"line":"a","n":1,"dt":"x"}
--> {"line":null,"n":2,"dt":"y"}
