-- Follows the table that the soak workload keeps changing.
SET 'execution.checkpointing.interval' = '1s';

CREATE TABLE source (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${MYSQL_PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = 'soak');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = '${TYPE}');

INSERT INTO target SELECT * FROM source;
