-- Small commits without end, to a hundred keys in two partitions, with the default index and services.
SET 'execution.checkpointing.interval' = '${INTERVAL}ms';

CREATE TABLE source (id BIGINT, amount INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '${RATE}', 'fields.id.min' = '1', 'fields.id.max' = '100');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, amount INT, part BIGINT) PARTITIONED BY (part) WITH (
  'connector' = 'hudi', 'path' = '${TABLE}', 'table.type' = 'MERGE_ON_READ');

INSERT INTO target SELECT id, amount, MOD(id, 2) FROM source;
