-- The changes of kafka.sql, made exact by key, and joined to their customers.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';
SET 'table.exec.source.cdc-events-duplicate' = 'true';
SET 'table.exec.sink.upsert-materialize' = 'NONE';

CREATE TABLE source (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, updated_at BIGINT, region STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'kafka', 'topic' = 'orders', 'properties.bootstrap.servers' = '${BROKER}',
  'properties.group.id' = 'bench', 'properties.max.poll.records' = '10000', 'scan.startup.mode' = 'earliest-offset',
  'format' = 'debezium-json');
CREATE TABLE customers (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000', 'fields.name.length' = '12',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '99999');

CREATE TABLE target (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, updated_at BIGINT, region STRING, customer STRING, PRIMARY KEY (id) NOT ENFORCED)
PARTITIONED BY (region) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ',
  'write.precombine.field' = 'updated_at', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT o.*, c.name FROM source o JOIN customers c ON o.customer_id = c.id;
