-- Copies a MySQL table into Hudi, then follows its changes until stopped. Running it again resumes.
-- `./dev mirror` starts a MySQL, sets the variables below and shows this at work.
SET 'execution.checkpointing.interval' = '500ms';

CREATE TABLE orders (
  id BIGINT PRIMARY KEY NOT ENFORCED,
  item STRING,
  status STRING,
  amount DECIMAL(10, 2)
) WITH (
  'connector' = 'mysql-cdc',
  'hostname' = '127.0.0.1',
  'port' = '${env:MYSQL_PORT}',
  'username' = 'root',
  'password' = '${env:MYSQL_PASSWORD}',
  'database-name' = 'shop',
  'table-name' = 'orders'
);

CREATE TABLE mirror (
  id BIGINT PRIMARY KEY NOT ENFORCED,
  item STRING,
  status STRING,
  amount DECIMAL(10, 2)
) WITH (
  'connector' = 'hudi',
  'path' = '${env:MIRROR_PATH}',
  'table.type' = 'MERGE_ON_READ'
);

INSERT INTO mirror SELECT * FROM orders;
