-- Two feeds fill different columns of a copy-on-write table.
CREATE TABLE wide (id INT PRIMARY KEY NOT ENFORCED, name STRING, score INT, city STRING, ts BIGINT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'payload.class' = 'org.apache.hudi.common.model.PartialUpdateAvroPayload', 'index.bootstrap.enabled' = 'true');
INSERT INTO wide (id, name, city, ts) VALUES (1, 'a', 'x', 10), (2, 'b', 'y', 10), (3, 'c', CAST(NULL AS STRING), 10),
  (3, 'older', 'z', 5);
INSERT INTO wide (ts, id, score, name) VALUES
  (20, 1, 7, CAST(NULL AS STRING)), (5, 2, 8, 'late'), (10, 3, 9, 'tie'), (1, 4, 1, 'new');
SELECT * FROM wide;
--> {"id":1,"name":"a","score":7,"city":"x","ts":20}
--> {"id":2,"name":"b","score":8,"city":"y","ts":10}
--> {"id":3,"name":"tie","score":9,"city":"z","ts":10}
--> {"id":4,"name":"new","score":1,"city":null,"ts":1}
