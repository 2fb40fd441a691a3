-- Follows a table that a workload changes meanwhile.
SET 'execution.checkpointing.interval' = '1s';

CREATE TABLE source (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, step BIGINT) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${MYSQL_PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = 'live');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, step BIGINT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ');

INSERT INTO target SELECT * FROM source;
