-- The first load of a table of the usual business types into 30 partitions.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';

CREATE TABLE source (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, `day` DATE, updated_at TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = 'orders', 'server-id' = '5409-5415', 'server-time-zone' = 'UTC',
  'scan.incremental.snapshot.chunk.size' = '250000', 'scan.snapshot.fetch.size' = '20000', 'debezium.poll.interval.ms' = '10',
  'debezium.max.batch.size' = '20000', 'debezium.max.queue.size' = '80000');

CREATE TABLE target (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, `day` DATE, updated_at TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (`day`) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ',
  'write.precombine.field' = 'updated_at', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT * FROM source;
