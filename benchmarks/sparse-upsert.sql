-- 10,000 random keys upserted into the 100 million rows of sparse-load, by a process that has no index yet.
CREATE TABLE source (id BIGINT, name STRING) WITH (
  'connector' = 'datagen', 'number-of-rows' = '10000', 'rows-per-second' = '1000000000', 'fields.name.length' = '5',
  'fields.id.min' = '1', 'fields.id.max' = '${ROWS}0');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ');

INSERT INTO target SELECT * FROM source;
