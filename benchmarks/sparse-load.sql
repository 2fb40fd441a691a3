-- The table that sparse-upsert changes: ten times the usual rows.
CREATE TABLE source (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000', 'fields.name.length' = '4',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '${ROWS}0');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ');

INSERT INTO target SELECT * FROM source;
