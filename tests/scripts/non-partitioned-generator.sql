-- A key generator that overrides the declared partitions.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'index.global.enabled' = 'false',
  'hoodie.datasource.write.keygenerator.class' = 'org.apache.hudi.keygen.NonpartitionedAvroKeyGenerator');
INSERT INTO t VALUES (1, 'a'), (1, 'b'), (2, 'a');
SELECT * FROM t;
--> {"id":1,"p":"b"}
--> {"id":2,"p":"a"}
