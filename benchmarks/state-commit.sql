-- A GROUP BY that is given all its keys, and then 1,000 changes to random ones for each commit.
SET 'execution.checkpointing.interval' = '${INTERVAL}ms';

CREATE TABLE all_keys (id BIGINT, amount INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '${KEYS}');
CREATE TABLE changes (id BIGINT, amount INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000', 'fields.id.min' = '1', 'fields.id.max' = '${KEYS}');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT, total BIGINT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ', 'write.tasks' = '2',
  'index.type' = 'BUCKET', 'hoodie.bucket.index.num.buckets' = '4',
  'compaction.schedule.enabled' = 'false', 'compaction.async.enabled' = 'false');

INSERT INTO target
SELECT id, COUNT(*), SUM(CAST(amount AS BIGINT)) FROM (SELECT * FROM all_keys UNION ALL SELECT * FROM changes) GROUP BY id;
