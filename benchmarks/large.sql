-- The table of mysql/large.sql in a small budget: its first load, or its changes on top of large-before.sql.
SET 'aglet.memory' = '${MEMORY}mb';

CREATE TABLE source (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${MYSQL_PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = 'large', 'scan.startup.mode' = '${STARTUP}');

CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = '${TYPE}');

INSERT INTO target SELECT * FROM source;
