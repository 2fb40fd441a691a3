-- The shape of Hudi's and Paimon's own benchmark: 10 million random upserts over 2 million keys, bucket index, no compaction.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';

CREATE TABLE source (id BIGINT, c0 BIGINT, c1 BIGINT, c2 BIGINT, c3 BIGINT, c4 BIGINT, c5 BIGINT, c6 BIGINT, c7 BIGINT, c8 BIGINT, c9 BIGINT, s STRING) WITH (
  'connector' = 'datagen', 'number-of-rows' = '${ROWS}', 'rows-per-second' = '1000000000',
  'fields.id.min' = '1', 'fields.id.max' = '${KEYS}', 'fields.s.length' = '20');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, c0 BIGINT, c1 BIGINT, c2 BIGINT, c3 BIGINT, c4 BIGINT, c5 BIGINT, c6 BIGINT, c7 BIGINT, c8 BIGINT, c9 BIGINT, s STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ', 'write.tasks' = '2',
  'index.type' = 'BUCKET', 'hoodie.bucket.index.num.buckets' = '4', 'write.precombine.field' = 'c0',
  'compaction.schedule.enabled' = 'false', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT * FROM source;
