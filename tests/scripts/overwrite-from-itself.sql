-- A table is overwritten with some of its own rows, then one level of its partitions is.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, dt STRING, hr STRING) PARTITIONED BY (dt, hr)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'hoodie.datasource.write.hive_style_partitioning' = 'true');
INSERT INTO t VALUES (1, 'a', 'd1', '01'), (2, 'b', 'd1', '02'), (3, 'c', 'd2', '01'), (4, 'd', 'd2', '02');
INSERT OVERWRITE t SELECT id, UPPER(v), dt, hr FROM t WHERE id < 4;
INSERT OVERWRITE t PARTITION (dt = 'd1') SELECT 5, 'e', '02';
SELECT * FROM t;
--> {"id":1,"v":"A","dt":"d1","hr":"01"}
--> {"id":3,"v":"C","dt":"d2","hr":"01"}
--> {"id":5,"v":"e","dt":"d1","hr":"02"}
