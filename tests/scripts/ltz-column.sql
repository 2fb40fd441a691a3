-- An instant is stored in one zone and shown in another.
SET 'table.local-time-zone' = 'Asia/Tokyo';
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, seen TIMESTAMP_LTZ(3))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src');
INSERT INTO src VALUES (1, TO_TIMESTAMP_LTZ(1690000000123, 3));
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, seen STRING)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT id, CAST(seen AS STRING) FROM src;
SELECT * FROM t;
--> {"id":1,"seen":"2023-07-22 13:26:40.123"}
