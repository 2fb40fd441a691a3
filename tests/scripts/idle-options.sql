-- PRIMARY KEY and PARTITIONED BY win over their options, among many that change nothing.
CREATE TABLE t (a INT, b STRING, p STRING, v INT, PRIMARY KEY (a, b) NOT ENFORCED) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'hoodie.datasource.write.recordkey.field' = 'a', 'hoodie.datasource.write.partitionpath.field' = 'b',
  'hoodie.datasource.write.keygenerator.type' = 'COMPLEX',
  'hoodie.parquet.compression.codec' = 'SNAPPY', 'write.bucket_assign.tasks' = '1', 'index.state.ttl' = '1.5',
  'hive_sync.enable' = 'false', 'hive_sync.mode' = 'hms', 'hive_sync.metastore.uris' = '', 'metadata.enabled' = 'true',
  'read.streaming.check-interval' = '4', 'clean.retain_commits' = '1', 'archive.min_commits' = '2',
  'archive.max_commits' = '3');
INSERT INTO t VALUES (1, 'x', '2023/01/02', 1), (1, 'y', '', 2), (1, 'x ', 'a b', 3);
SELECT * FROM t;
--> {"a":1,"b":"x ","p":"a b","v":3}
--> {"a":1,"b":"x","p":"2023/01/02","v":1}
--> {"a":1,"b":"y","p":"","v":2}
