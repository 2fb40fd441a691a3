-- Orders from a CSV, JSON or Parquet file, bulk inserted in batch mode.
SET 'parallelism.default' = '2';
SET 'execution.runtime-mode' = 'batch';
SET 'table.local-time-zone' = 'UTC';
SET 'aglet.memory' = '${MEMORY}mb';

CREATE TABLE source (id BIGINT, customer BIGINT, status STRING, amount DECIMAL(12, 2), quantity INT, note STRING, due DATE, updated TIMESTAMP(3)) WITH (
  'connector' = 'filesystem', 'path' = '${INPUT}', 'format' = '${FORMAT}');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, customer BIGINT, status STRING, amount DECIMAL(12, 2), quantity INT, note STRING, due DATE, updated TIMESTAMP(3)) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'write.operation' = 'bulk_insert', 'write.tasks' = '2',
  'hoodie.parquet.compression.codec' = 'snappy');

CREATE TABLE nowhere WITH ('connector' = 'blackhole') LIKE source (EXCLUDING OPTIONS);

INSERT INTO ${INTO} SELECT * FROM source;
