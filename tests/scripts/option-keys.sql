-- Keys and partitions by options, with NULL and empty parts, and odd partition values.
create table t(a string, b int, amount decimal(8,2), p string, q boolean)with(
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result'
  ,'hoodie.datasource.write.recordkey.field'='a,b,amount'
  ,'hoodie.datasource.write.partitionpath.field'='p,q'
  ,'hoodie.datasource.write.keygenerator.class'='org.apache.hudi.keygen.ComplexAvroKeyGenerator'
  ,'hoodie.datasource.write.partitionpath.urlencode'='true'
  ,'table.typ'='MERGE_ON_READ', 'changelog.enable'='true', 'write.task'='1',
  'read.streaming.start-commit'='20210316134557'
);
insert into t values('x',1,1.5,'a/b c',true),('',cast(null as int),2,'北京',false),(cast(null as string),2,0,'k=v',true),
  ('x',1,1.50,'a/b c',true),('y:z,',3,-1,'100%',cast(null as boolean));
create table with_meta(_hoodie_record_key string,_hoodie_partition_path string) like t;
select * from with_meta;
--> {"a":"","b":null,"amount":2.00,"p":"北京","q":false,"_hoodie_record_key":"a:__empty__,b:__null__,amount:2.00","_hoodie_partition_path":"北京/false"}
--> {"a":"x","b":1,"amount":1.50,"p":"a/b c","q":true,"_hoodie_record_key":"a:x,b:1,amount:1.50","_hoodie_partition_path":"a%2Fb c/true"}
--> {"a":"y:z,","b":3,"amount":-1.00,"p":"100%","q":null,"_hoodie_record_key":"a:y:z,,b:3,amount:-1.00","_hoodie_partition_path":"100%25/__HIVE_DEFAULT_PARTITION__"}
--> {"a":null,"b":2,"amount":0.00,"p":"k=v","q":true,"_hoodie_record_key":"a:__null__,b:2,amount:0.00","_hoodie_partition_path":"k%3Dv/true"}
