-- Two Hudi tables of 5 million rows, each read as a stream, joined into a third. The options are Flink's fastest.
SET 'parallelism.default' = '2';
SET 'execution.checkpointing.interval' = '10s';
SET 'table.exec.sink.upsert-materialize' = 'NONE';

CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/orders', 'read.tasks' = '2',
  'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest');
CREATE TABLE payments (id BIGINT PRIMARY KEY NOT ENFORCED, order_id BIGINT, `method` STRING, fee INT) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/payments', 'read.tasks' = '2',
  'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest');

CREATE TABLE target (
  id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING, `method` STRING, fee INT
) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ', 'write.tasks' = '2',
  'index.type' = 'BUCKET', 'hoodie.bucket.index.num.buckets' = '4',
  'compaction.schedule.enabled' = 'false', 'compaction.async.enabled' = 'false');

INSERT INTO target
SELECT o.id, o.customer_id, o.amount, o.note, p.`method`, p.fee FROM orders o JOIN payments p ON o.id = p.order_id;
