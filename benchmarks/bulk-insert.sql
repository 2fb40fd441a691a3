-- 10 million random rows of one string and ten numbers, bulk inserted in batch mode.
SET 'parallelism.default' = '2';
SET 'execution.runtime-mode' = 'batch';

CREATE TABLE source (id BIGINT, c0 BIGINT, c1 BIGINT, c2 BIGINT, c3 BIGINT, c4 BIGINT, c5 BIGINT, c6 BIGINT, c7 BIGINT, c8 BIGINT, c9 BIGINT, s STRING) WITH (
  'connector' = 'datagen', 'number-of-rows' = '${ROWS}', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '${ROWS}', 'fields.s.length' = '20');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, c0 BIGINT, c1 BIGINT, c2 BIGINT, c3 BIGINT, c4 BIGINT, c5 BIGINT, c6 BIGINT, c7 BIGINT, c8 BIGINT, c9 BIGINT, s STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'write.operation' = 'bulk_insert', 'write.tasks' = '2',
  'hoodie.parquet.compression.codec' = 'snappy');

INSERT INTO target SELECT * FROM source;
