-- The rows that the table of mysql/large.sql had before its changes.
CREATE TABLE source (id BIGINT PRIMARY KEY NOT ENFORCED) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '${ROWS}');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = '${TYPE}');

INSERT INTO target SELECT id, CONCAT('test', CAST(id AS STRING)) FROM source;
