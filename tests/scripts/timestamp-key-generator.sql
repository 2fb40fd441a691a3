-- Partitions made from an epoch column by the timestamp key generator.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, ms BIGINT) PARTITIONED BY (ms)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'hoodie.datasource.write.keygenerator.class' = 'org.apache.hudi.keygen.TimestampBasedAvroKeyGenerator',
  'hoodie.deltastreamer.keygen.timebased.timestamp.type' = 'EPOCHMILLISECONDS',
  'hoodie.deltastreamer.keygen.timebased.output.dateformat' = 'yyyy/MM/dd',
  'hoodie.deltastreamer.keygen.timebased.timezone' = 'GMT+8:00');
INSERT INTO t VALUES (1, 1678550000000), (2, 1678560000000);
CREATE TABLE with_meta (_hoodie_partition_path STRING) LIKE t;
SELECT * FROM with_meta;
--> {"id":1,"ms":1678550000000,"_hoodie_partition_path":"2023/03/11"}
--> {"id":2,"ms":1678560000000,"_hoodie_partition_path":"2023/03/12"}
