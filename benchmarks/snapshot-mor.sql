-- The first load of a narrow MySQL table into a MERGE_ON_READ table.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';

CREATE TABLE source (id BIGINT NOT NULL PRIMARY KEY NOT ENFORCED, name VARCHAR(100)) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = 'mysql_cdc', 'server-id' = '5409-5415', 'server-time-zone' = 'UTC',
  'scan.incremental.snapshot.chunk.size' = '250000', 'scan.snapshot.fetch.size' = '20000', 'debezium.poll.interval.ms' = '10',
  'debezium.max.batch.size' = '20000', 'debezium.max.queue.size' = '80000', 'scan.incremental.snapshot.enabled' = 'true');

CREATE TABLE target (id BIGINT NOT NULL PRIMARY KEY NOT ENFORCED, name VARCHAR(100)) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ', 'changelog.enabled' = 'true',
  'hoodie.datasource.write.recordkey.field' = 'id', 'write.precombine.field' = 'name', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT * FROM source;
