-- A stream of orders, each of which looks up a row of another Hudi table.
SET 'execution.checkpointing.interval' = '10s';

CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING,
  seen AS PROCTIME()) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/orders', 'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest');
CREATE TABLE payments (id BIGINT PRIMARY KEY NOT ENFORCED, order_id BIGINT, `method` STRING, fee INT) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/payments');

CREATE TABLE target (
  id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING, `method` STRING, fee INT
) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ',
  'index.type' = 'BUCKET', 'hoodie.bucket.index.num.buckets' = '4',
  'compaction.schedule.enabled' = 'false', 'compaction.async.enabled' = 'false');

INSERT INTO target
SELECT o.id, o.customer_id, o.amount, o.note, p.`method`, p.fee FROM orders o
JOIN payments FOR SYSTEM_TIME AS OF o.seen AS p ON o.id = p.order_id;
