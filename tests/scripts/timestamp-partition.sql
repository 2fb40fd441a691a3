-- A TIMESTAMP partition is cut to hours, so a key that stays within an hour stays in its partition.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, seen TIMESTAMP(3)) PARTITIONED BY (seen)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'index.global.enabled' = 'false');
INSERT INTO t VALUES (1, 'a', TIMESTAMP '2023-01-31 10:05:00'), (1, 'b', TIMESTAMP '2023-01-31 10:55:00.5'),
  (2, 'c', TIMESTAMP '2023-01-31 10:05:00'), (2, 'd', TIMESTAMP '2023-01-31 11:05:00');
CREATE TABLE with_meta (_hoodie_record_key STRING, _hoodie_partition_path STRING) LIKE t;
SELECT * FROM with_meta;
--> {"id":1,"v":"b","seen":"2023-01-31 10:55:00.500","_hoodie_record_key":"1","_hoodie_partition_path":"2023013110"}
--> {"id":2,"v":"c","seen":"2023-01-31 10:05:00.000","_hoodie_record_key":"2","_hoodie_partition_path":"2023013110"}
--> {"id":2,"v":"d","seen":"2023-01-31 11:05:00.000","_hoodie_record_key":"2","_hoodie_partition_path":"2023013111"}
