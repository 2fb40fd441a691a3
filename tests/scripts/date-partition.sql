-- A DATE partition, read back with Hudi's own columns.
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, v STRING, d DATE) PARTITIONED BY (d)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src',
  'hoodie.datasource.write.hive_style_partitioning' = 'true', 'write.partition.format' = 'yyyy-MM-dd');
INSERT INTO src VALUES (1, 'a', DATE '2023-01-31'), (2, 'b', DATE '2023-02-01');
CREATE TABLE src_meta (_hoodie_record_key STRING, _hoodie_partition_path STRING, id INT, v STRING, d DATE)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src');
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, k STRING, p STRING, d DATE) PARTITIONED BY (d)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT id, _hoodie_record_key, _hoodie_partition_path, d FROM src_meta;
SELECT * FROM t;
--> {"id":1,"k":"1","p":"d=2023-01-31","d":"2023-01-31"}
--> {"id":2,"k":"2","p":"d=2023-02-01","d":"2023-02-01"}
