-- An endless source, written every second to a table on OSS that Alibaba's DLF knows by name.
-- docs/guides/dlf.md tells how to run it.
set sql-client.verbose=true;
set sql-client.execution.result-mode=tableau;
set execution.checkpointing.interval=1000;

CREATE CATALOG dlf_catalog WITH (
     'type' = 'dlf',
     'access.key.id' = '<key id>', -- comments follow options
     'access.key.secret' = '<secret>',
     'warehouse' = 'oss://<bucket>/<folder>',
     'oss.endpoint' = '<oss endpoint>',
     'dlf.endpoint' = '<dlf endpoint>',
     'dlf.region-id' = '<region>' -- and the last one too
 );

CREATE TABLE datagen_source (uuid int, age int, ts bigint) WITH ('connector' = 'datagen', 'rows-per-second' = '10');

CREATE database dlf_catalog.testdb;
CREATE TABLE dlf_catalog.testdb.hudi_tbl1(id int NOT NULL, age int, ts bigint)
WITH(
  'connector'='hudi',
  'path' = 'oss://<bucket>/<folder>/testdb/hudi_tbl1',
  'table.type'='COPY_ON_WRITE',
  'hoodie.datasource.write.recordkey.field'='id',
  'hive_sync.enable'='true', 'hive_sync.table'='hudi_tbl1', 'hive_sync.db'='testdb', 'hive_sync.mode' = 'hms'
);

INSERT INTO dlf_catalog.testdb.hudi_tbl1 SELECT uuid AS id, age, ts FROM default_catalog.default_database.datagen_source;

SELECT * FROM dlf_catalog.testdb.hudi_tbl1;
