-- A merging read of the uncompacted table that Spark leaves after 10 million random upserts over 2 million keys.
SET 'execution.runtime-mode' = 'batch';

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, c0 BIGINT, c1 BIGINT, c2 BIGINT, c3 BIGINT, c4 BIGINT, c5 BIGINT, c6 BIGINT, c7 BIGINT, c8 BIGINT, c9 BIGINT, s STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ');

SELECT count(*), max(c1), max(s) FROM target;
