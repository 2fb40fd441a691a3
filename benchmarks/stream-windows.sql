-- A Hudi table, read as a stream, in which each 60,000 orders make a window of 10,000 groups.
SET 'execution.checkpointing.interval' = '10s';

CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING,
  placed AS TO_TIMESTAMP_LTZ(id, 3), WATERMARK FOR placed AS placed) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/orders', 'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest');

CREATE TABLE target (began TIMESTAMP(3), till BIGINT, items BIGINT, total DECIMAL(20, 2), PRIMARY KEY (began, till) NOT ENFORCED) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ',
  'index.type' = 'BUCKET', 'hoodie.bucket.index.num.buckets' = '4',
  'compaction.schedule.enabled' = 'false', 'compaction.async.enabled' = 'false');

INSERT INTO target SELECT window_start, MOD(id, 10000), COUNT(*), SUM(amount)
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(placed), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end, MOD(id, 10000);
