-- The first load of a table of the usual business types, in the table version that Hudi 1.2 writes.
CREATE TABLE source (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, `day` DATE, updated_at TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${PORT}', 'username' = 'root', 'password' = 'abc123',
  'database-name' = 'test', 'table-name' = 'orders', 'server-time-zone' = 'UTC');

CREATE TABLE target (
  id BIGINT NOT NULL, customer_id INT, status STRING, amount DECIMAL(12, 2), quantity SMALLINT, weight DOUBLE,
  token STRING, note STRING, `day` DATE, updated_at TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'hudi', 'path' = '${PATH}', 'table.type' = 'MERGE_ON_READ', 'hoodie.write.table.version' = '9',
  'compaction.schedule.enabled' = 'false', 'hadoop.dfs.namenode.http-address' = '${NAMENODE}');

INSERT INTO target SELECT * FROM source;
