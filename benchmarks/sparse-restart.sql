-- A job that starts on the 100 million rows of sparse-load, and changes 10,000 random keys a second.
SET 'execution.checkpointing.interval' = '1s';

CREATE TABLE source (id BIGINT, name STRING) WITH (
  'connector' = 'datagen', 'rows-per-second' = '10000', 'fields.name.length' = '5',
  'fields.id.min' = '1', 'fields.id.max' = '${ROWS}0');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ');

INSERT INTO target SELECT * FROM source;
