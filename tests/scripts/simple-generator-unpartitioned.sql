-- A key generator is named for a table without partitions.
CREATE TABLE t (id INT, k STRING, PRIMARY KEY (id, k) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'hoodie.datasource.write.keygenerator.class' = 'org.apache.hudi.keygen.SimpleAvroKeyGenerator');
INSERT INTO t VALUES (1, 'a'), (1, 'b');
SELECT * FROM t;
--> {"id":1,"k":"a"}
--> {"id":1,"k":"b"}
