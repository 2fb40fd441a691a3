-- A Parquet file upserted into a table of one of the shapes in tools/bench/shapes.py.
SET 'parallelism.default' = '2';
SET 'table.dml-sync' = 'true';

CREATE TABLE source (${COLUMNS}) WITH ('connector' = 'filesystem', 'path' = '${INPUT}', 'format' = 'parquet');

CREATE TABLE target (${COLUMNS}, PRIMARY KEY (${KEY}) NOT ENFORCED) ${PARTITIONS} WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'write.tasks' = '2', 'compaction.async.enabled' = 'false',
  'index.bootstrap.enabled' = 'true'${OPTIONS});

INSERT INTO target SELECT * FROM source;
