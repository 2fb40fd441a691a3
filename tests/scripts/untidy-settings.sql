-- Settings as people paste them.
set yarn.application.queue=default;
SET table.dynamic-table-options.enabled=true;
set 'execution.checkpointing.interval'='3 s';
SET execution.checkpointing.mode = EXACTLY_ONCE;
SET 'table.exec.state.ttl' = '1d';
SET 'table.exec.resource.default-parallelism' = '1';
SET 'table.optimizer.distinct-agg.split.enabled' = 'true';
SET 'table.optimizer.agg-phase-strategy' = 'TWO_PHASE';
SET 'table.local-time-zone' = 'GMT+08:00';
SET execution.runtime-mode = STREAMING;
SET 'table.exec.legacy-cast-behaviour' = 'enabled';
Create Table `feed`(`n` Integer) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '9');
CREATE TABLE IF NOT EXISTS t(k Varchar, c BigInt, bad int, flag string, primary key(k) not enforced,
  total Numeric(10,1), mean Double Precision)
WITH('connector' = 'hudi',
  'path' = '${WAREHOUSE}/result','write.operation'='upsert','path'='file://${WAREHOUSE}/result/');
insert into t select cast(n%2 as varchar)k,count(distinct n/3),max(cast(if(n>4,'x','7') as int)),cast(max(n)>8 as
  string),sum(n*.25),avg(n*1.0)from feed group by n%2;
select*from t;
--> {"k":"0","c":3,"bad":7,"flag":"false","total":5.0,"mean":5.0}
--> {"k":"1","c":4,"bad":7,"flag":"true","total":6.3,"mean":5.0}
