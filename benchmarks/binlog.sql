-- Catching up with the 2 million row changes of mysql/changes.sql.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';

CREATE TABLE source (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, `day` DATE, updated_at TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED, region STRING) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = 'live_orders', 'server-id' = '5409-5415', 'server-time-zone' = 'UTC',
  'scan.incremental.snapshot.chunk.size' = '250000', 'scan.snapshot.fetch.size' = '20000', 'debezium.poll.interval.ms' = '10',
  'debezium.max.batch.size' = '20000', 'debezium.max.queue.size' = '80000', 'scan.startup.mode' = 'earliest-offset');

CREATE TABLE target (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, `day` DATE, updated_at TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED, region STRING) PARTITIONED BY (region) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ',
  'write.precombine.field' = 'updated_at', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT * FROM source;
