-- Two feeds fill different columns of one wide table.
CREATE TABLE wide (id INT PRIMARY KEY NOT ENFORCED, name STRING, score INT, city STRING, ts BIGINT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ', 'index.type' = 'BUCKET',
  'hoodie.bucket.index.num.buckets' = '1',
  'payload.class' = 'org.apache.hudi.common.model.PartialUpdateAvroPayload', 'precombine.field' = 'ts');
INSERT INTO wide (id, name, ts) VALUES (1, 'a', 10), (2, 'b', 10), (3, 'c', 10), (3, 'older', 5);
INSERT INTO wide (ts, id, score, name) VALUES
  (20, 1, 7, CAST(NULL AS STRING)), (5, 2, 8, 'late'), (10, 3, 9, 'tie'), (1, 4, 1, 'new');
SELECT * FROM wide;
--> {"id":1,"name":"a","score":7,"city":null,"ts":20}
--> {"id":2,"name":"b","score":8,"city":null,"ts":10}
--> {"id":3,"name":"tie","score":9,"city":null,"ts":10}
--> {"id":4,"name":"new","score":1,"city":null,"ts":1}
