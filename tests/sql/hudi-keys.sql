-- With no key declared, a column named uuid is the key, and one named ts orders.
CREATE TABLE trips (uuid STRING, fare INT, ts TIMESTAMP(3), city STRING) PARTITIONED BY (city)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/trips', 'table.type' = 'MERGE_ON_READ');
INSERT INTO trips VALUES ('a', 1, TIMESTAMP '2024-01-02 00:00:00', 'Oslo'), ('b', 2, TIMESTAMP '2024-01-02 00:00:00', 'Oslo');
INSERT INTO trips VALUES ('a', 10, TIMESTAMP '2024-01-01 00:00:00', 'Oslo'), ('b', 20, TIMESTAMP '2024-01-03 00:00:00', 'Rome');
SELECT uuid, fare, city FROM trips;
--> uuid,fare,city
--> a,1,Oslo
--> b,20,Rome
INSERT INTO trips VALUES ('', 1, TIMESTAMP '2024-01-02 00:00:00', 'Oslo');
--! the record key `uuid` is NULL or empty
INSERT INTO trips VALUES ('c', 1, TIMESTAMP '2024-01-02 00:00:00', '../outside');
--! cannot name a folder of the table
INSERT INTO trips VALUES ('c', 1, TIMESTAMP '2024-01-02 00:00:00', '.hoodie');
--! cannot name a folder of the table

-- With no key at all, rows can only be appended.
CREATE TABLE notes (note STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/notes');
INSERT INTO notes VALUES ('a');
--! it needs a PRIMARY KEY
INSERT INTO notes /*+ OPTIONS('write.operation' = 'insert') */ VALUES ('a'), ('a');
INSERT INTO notes /*+ OPTIONS('write.operation' = 'bulk_insert') */ VALUES ('a');
SELECT count(*) AS n FROM notes;
--> n
--> 3
INSERT INTO notes VALUES ('a');
--! the existing table has no record key

-- A composite key, and two levels of partitions that are hive style and URL-encoded. Filters prune by them.
CREATE TABLE stock (shop STRING, item INT, amount INT, region STRING, sold DATE, PRIMARY KEY (shop, item) NOT ENFORCED)
  PARTITIONED BY (region, sold) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/stock', 'hoodie.datasource.write.hive_style_partitioning' = 'true',
  'hoodie.datasource.write.partitionpath.urlencode' = 'true');
INSERT INTO stock VALUES ('s', 1, 10, 'n/e', DATE '2024-01-02'), ('s', 2, 20, '', DATE '2024-01-03'), ('t', 1, 30, NULL, NULL);
INSERT INTO stock VALUES ('s', 1, 11, 'n/e', DATE '2024-01-04');
CREATE TABLE stock_keys (_hoodie_record_key STRING, _hoodie_partition_path STRING, amount INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/stock');
SELECT * FROM stock_keys;
--> _hoodie_record_key,_hoodie_partition_path,amount
--> "shop:s,item:1",region=n%2Fe/sold=2024-01-04,11
--> "shop:s,item:2",region=__HIVE_DEFAULT_PARTITION__/sold=2024-01-03,20
--> "shop:t,item:1",region=__HIVE_DEFAULT_PARTITION__/sold=__HIVE_DEFAULT_PARTITION__,30
SELECT amount FROM stock WHERE region = 'n/e' AND sold > DATE '2024-01-03';
--> amount
--> 11
SELECT amount FROM stock WHERE region = '';
--> amount
--> 20
SELECT amount FROM stock WHERE sold IS NULL;
--> amount
--> 30

-- A timestamp partition holds an hour, and a text one may hold slashes.
CREATE TABLE hourly (id INT PRIMARY KEY NOT ENFORCED, seen TIMESTAMP(3)) PARTITIONED BY (seen)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/hourly');
INSERT INTO hourly VALUES (1, TIMESTAMP '2024-01-02 03:10:00'), (2, TIMESTAMP '2024-01-02 03:50:00'), (3, NULL);
SELECT id FROM hourly WHERE seen > TIMESTAMP '2024-01-02 03:30:00';
--> id
--> 2
SELECT id FROM hourly WHERE seen IS NULL;
--> id
--> 3
INSERT INTO trips VALUES ('c', 3, TIMESTAMP '2024-01-02 00:00:00', 'Bergen/East');
SELECT uuid FROM trips WHERE city IN ('Bergen/East', 'Rome');
--> uuid
--> b
--> c
