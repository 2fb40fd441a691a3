-- The first load of a MySQL table whose key is not a dense integer.
CREATE TABLE source (${COLUMNS}, name VARCHAR(100), PRIMARY KEY (${KEY}) NOT ENFORCED) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = '${TABLE}');

CREATE TABLE target (${COLUMNS}, name VARCHAR(100), PRIMARY KEY (${KEY}) NOT ENFORCED) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'table.type' = 'MERGE_ON_READ');

INSERT INTO target SELECT * FROM source;
