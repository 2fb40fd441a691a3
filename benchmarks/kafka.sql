-- Catching up with 4 million Debezium messages in 4 partitions: inserts, updates and deletes of 2 million orders.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';

CREATE TABLE source (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, updated_at BIGINT, region STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'kafka', 'topic' = 'orders', 'properties.bootstrap.servers' = '${BROKER}',
  'properties.group.id' = 'bench', 'properties.max.poll.records' = '10000', 'scan.startup.mode' = 'earliest-offset',
  'format' = 'debezium-json');

CREATE TABLE target (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, updated_at BIGINT, region STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ',
  'write.precombine.field' = 'updated_at', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT * FROM source;
