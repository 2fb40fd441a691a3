-- Booleans, dates and floating point numbers as keys and partitions.
CREATE TABLE t (a DOUBLE, b BOOLEAN, c TIMESTAMP(3), d TIMESTAMP(6), v INT, p DATE,
  PRIMARY KEY (a, b, c, d) NOT ENFORCED)
  PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'index.type' = 'BUCKET',
  'hoodie.bucket.index.hash.field' = 'c,b',
  'precombine.field' = 'p');
INSERT INTO t VALUES (1e7, TRUE, TIMESTAMP '2023-01-01 00:00:00.500', TIMESTAMP '2023-01-01 00:00:00.000001', 1,
  DATE '2023-05-06');
CREATE TABLE with_meta (_hoodie_record_key STRING, _hoodie_partition_path STRING) LIKE t;
SELECT * FROM with_meta;
--> {"a":1.0E7,"b":true,"c":"2023-01-01 00:00:00.500","d":"2023-01-01 00:00:00.000001","v":1,"p":"2023-05-06","_hoodie_record_key":"a:1.0E7,b:true,c:1672531200500,d:1672531200000001","_hoodie_partition_path":"2023-05-06"}
