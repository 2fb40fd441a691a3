-- Imports a MySQL table into HDFS, and then follows its changes.
-- docs/guides/mysql-to-hive.md tells how to run it.
set 'parallelism.default' = '4';
set execution.checkpointing.interval=600sec;

CREATE TABLE flink_mysql_cdc (
    id BIGINT NOT NULL PRIMARY KEY NOT ENFORCED,
    name varchar(100)
  ) WITH (
    'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '3306', 'username' = 'root', 'password' = 'abc123',
    'database-name' = 'test', 'table-name' = 'mysql_cdc', 'server-id' = '5409-5415', 'scan.incremental.snapshot.enabled'='true'
);

set sql-client.execution.result-mode=tableau;

select count(*) from flink_mysql_cdc;

CREATE TABLE flink_hudi_mysql_cdc(
    id BIGINT NOT NULL PRIMARY KEY NOT ENFORCED,
    name varchar(100)
  ) WITH (
   'connector' = 'hudi',
   'path' = 'hdfs://127.0.0.1:8020/tmp/hudi/flink_hudi_mysql_cdc',
   'table.type' = 'MERGE_ON_READ',
   'changelog.enabled' = 'true',
   'hoodie.datasource.write.recordkey.field' = 'id',
   'write.precombine.field' = 'name',
   'compaction.async.enabled' = 'false'
);

insert into flink_hudi_mysql_cdc select * from flink_mysql_cdc;

select count(*) from flink_hudi_mysql_cdc ;
