-- Options that are unknown draw a warning, and those that would change results unnoticed are refused.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
SELECT * FROM t;
--! there is no Hudi table at
INSERT INTO t /*+ OPTIONS('cdc.enabled' = 'true') */ VALUES (1, 'a');
--! option 'cdc.enabled' is not supported with any value but 'false'
INSERT INTO t /*+ OPTIONS('hoodie.index.bucket.engine' = 'CONSISTENT_HASHING') */ VALUES (1, 'a');
--! option 'hoodie.index.bucket.engine' is not supported
INSERT INTO t /*+ OPTIONS('payload.class' = 'com.example.Mine') */ VALUES (1, 'a');
--! the payload class com.example.Mine is not supported
INSERT INTO t /*+ OPTIONS('hoodie.datasource.write.keygenerator.class' = 'com.example.Keys') */ VALUES (1, 'a');
--! the key generator com.example.Keys is Java code
INSERT INTO t /*+ OPTIONS('write.operation' = 'insert', 'write.precombine' = 'true', 'write.insert.cluster' = 'true') */
  VALUES (1, 'a');
--! 'write.precombine' is not supported with 'write.operation' = 'insert'
INSERT INTO t /*+ OPTIONS('write.operation' = 'merge') */ VALUES (1, 'a');
--! one of upsert, insert, bulk_insert
INSERT INTO t /*+ OPTIONS('table.type' = 'MOR') */ VALUES (1, 'a');
--! one of COPY_ON_WRITE, MERGE_ON_READ
INSERT INTO t /*+ OPTIONS('hoodie.write.table.version' = '7') */ VALUES (1, 'a');
--! one of 5, 6, 8, 9
INSERT INTO t /*+ OPTIONS('compaction.delta_commits' = '0') */ VALUES (1, 'a');
--! 'compaction.delta_commits'
INSERT INTO t /*+ OPTIONS('hoodie.parquet.compression.codec' = 'lzo') */ VALUES (1, 'a');
--! lzo
INSERT INTO t /*+ OPTIONS('write.precombine.field' = 'absent') */ VALUES (1, 'a');
--! the ordering field 'absent' is not a declared column
INSERT INTO t /*+ OPTIONS('ordering.fields' = 'id,v') */ VALUES (1, 'a');
--! several ordering fields need 'hoodie.write.table.version' = '9'
INSERT INTO t /*+ OPTIONS('index.type' = 'BUCKET', 'hoodie.bucket.index.hash.field' = 'v') */ VALUES (1, 'a');
--! which is not in the record key
INSERT INTO t /*+ OPTIONS('write.operation' = 'insert', 'clustering.async.enabled' = 'true',
  'clustering.plan.strategy.sort.columns' = 'absent') */ VALUES (1, 'a');
--! the sort column 'absent' is not a declared column
INSERT INTO t /*+ OPTIONS('path' = '') */ VALUES (1, 'a');
--! path

-- None of those made the table.
SELECT * FROM t;
--! there is no Hudi table at

INSERT INTO t /*+ OPTIONS('table.typ' = 'MERGE_ON_READ', 'changelog.enable' = 'true',
  'cdc.enabled' = 'FALSE', 'write.precombine.field' = 'ts') */ VALUES (1, 'a');
--* the option 'table.typ' is unknown and has no effect; did you mean 'table.type'?
--* did you mean 'changelog.enabled'?
SELECT * FROM t /*+ OPTIONS('read.streaming.start-commit' = '20210316134557') */;
--> id,v
--> 1,a
--* did you mean 'read.start-commit'?
SELECT * FROM t /*+ OPTIONS('hoodie.datasource.merge.type' = 'skip_merge') */;
--! option 'hoodie.datasource.merge.type' is not supported
SELECT * FROM t /*+ OPTIONS('read.streaming.enabled' = 'true', 'hoodie.datasource.query.type' = 'read_optimized') */;
--! exclude each other
