-- A Hudi table of 10 million rows, read as a stream and grouped under 5 million keys. The options are Flink's fastest.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';
SET 'table.exec.sink.upsert-materialize' = 'NONE';
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '2s';
SET 'table.exec.mini-batch.size' = '50000';

CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/orders', 'read.tasks' = '2',
  'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest');

CREATE TABLE target (basket BIGINT PRIMARY KEY NOT ENFORCED, items BIGINT, total DECIMAL(20, 2), customer_id INT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ', 'write.tasks' = '2',
  'index.type' = 'BUCKET', 'hoodie.bucket.index.num.buckets' = '4',
  'compaction.schedule.enabled' = 'false', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT (id + 1) / 2, COUNT(*), SUM(amount), MAX(customer_id) FROM orders GROUP BY (id + 1) / 2;
