-- One more small file in each of many partitions, which history.sql leaves alone.
CREATE TABLE source (id BIGINT, amount INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '${FIRST}', 'fields.id.end' = '${LAST}');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, amount INT, part BIGINT) PARTITIONED BY (part) WITH (
  'connector' = 'hudi', 'path' = '${TABLE}', 'table.type' = 'MERGE_ON_READ', 'write.operation' = 'bulk_insert');

INSERT INTO target SELECT id, amount, 2 + MOD(id, ${PARTITIONS}) FROM source;
