-- An endless append, whose small files are clustered as it goes.
SET 'execution.checkpointing.interval' = '1s';

CREATE TABLE source (id BIGINT, name STRING) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000', 'fields.name.length' = '40');

CREATE TABLE target (id BIGINT, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'write.operation' = 'insert');

INSERT INTO target SELECT * FROM source;
