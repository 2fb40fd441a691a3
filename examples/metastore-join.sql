-- Three tables in a Hive Metastore that Spark and Hive share, the third a join of the others.
-- docs/guides/hive-metastore.md tells how to run it.
create catalog hudi with(
	'type' = 'hudi',
	'mode' = 'hms',
	'hive.conf.dir'='/etc/hive/conf'
);
--- 注释 in Chinese, with three dashes
create database hudi.hudidb;

CREATE TABLE hudi.hudidb.orders_hudi(uuid INT, ts INT, num INT, PRIMARY KEY(uuid) NOT ENFORCED)
WITH ('connector' = 'hudi', 'table.type' = 'MERGE_ON_READ', 'hive_sync.conf.dir' = '/etc/hive/conf' --needed with Kerberos
);
CREATE TABLE hudi.hudidb.product_hudi(uuid INT, ts INT, name STRING, PRIMARY KEY(uuid) NOT ENFORCED)
WITH ('connector' = 'hudi', 'table.type' = 'MERGE_ON_READ', 'hive_sync.conf.dir' = '/etc/hive/conf');
CREATE TABLE hudi.hudidb.orders_product_hudi(uuid INT, ts INT, name STRING, num INT, PRIMARY KEY(uuid) NOT ENFORCED)
WITH ('connector' = 'hudi', 'table.type' = 'MERGE_ON_READ', 'hive_sync.conf.dir' = '/etc/hive/conf');

insert into hudi.hudidb.orders_hudi values (1, 1, 2), (2, 2, 3), (3, 3, 4);
insert into hudi.hudidb.product_hudi values (1, 1, 'tony'), (2, 2, 'mike'), (3, 3, 'funny');
insert into hudi.hudidb.orders_product_hudi
select
  hudi.hudidb.orders_hudi.uuid as uuid, hudi.hudidb.orders_hudi.ts as ts,
  hudi.hudidb.product_hudi.name as name, hudi.hudidb.orders_hudi.num as num
from hudi.hudidb.orders_hudi
inner join hudi.hudidb.product_hudi on hudi.hudidb.orders_hudi.uuid = hudi.hudidb.product_hudi.uuid;

select * from hudi.hudidb.orders_product_hudi;
