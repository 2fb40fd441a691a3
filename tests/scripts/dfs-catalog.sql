-- 数仓分层: a catalog, databases, views and qualified names.
set sql-client.execution.result-mode=tableau;
set execution.checkpointing.interval=30sec;
CREATE TABLE feed (n INT COMMENT '序号') COMMENT '来源' WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '6');
create catalog lake with ('type'='hudi', 'catalog.path'='${WAREHOUSE}', 'mode'='dfs');
use catalog lake;
create database if not exists ods;
use ods;
create table if not exists `ods`.`orders`(
   `id` int comment '编号'
  ,`name` varchar NULL comment '名称; 分号'
  ,`dt` string
  ,primary key(`id`) not enforced
) partitioned by (`dt`) with ('connector'='hudi', 'table.type'='MERGE_ON_READ');
insert into lake.ods.orders select n, concat('第', cast(n as string), '个'), if(n > 3, 'late', 'early')
from default_catalog.default_database.feed;
create temporary view v(k, label) as select lake.ods.orders.id, upper(`name`)||dt from lake.ods.orders where dt='late';
use catalog default_catalog;
create table t(k int
  PRIMARY KEY NOT ENFORCED, label string) with ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
insert into t select * from lake.ods.v;
select * from t;
--> {"k":4,"label":"第4个late"}
--> {"k":5,"label":"第5个late"}
--> {"k":6,"label":"第6个late"}
