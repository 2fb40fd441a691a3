-- With no ordering field, NULLs keep the stored values, and zero and empty text do not.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE wide (id INT PRIMARY KEY NOT ENFORCED, name STRING, score INT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'write.payload.class' = 'org.apache.hudi.common.model.OverwriteNonDefaultsWithLatestAvroPayload');
INSERT INTO wide VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3);
INSERT INTO wide (id, score) VALUES (1, 0), (4, 4);
INSERT INTO wide (id, name) VALUES (2, ''), (4, 'd');
SELECT * FROM wide;
--> {"id":1,"name":"a","score":0}
--> {"id":2,"name":"","score":2}
--> {"id":3,"name":"c","score":3}
--> {"id":4,"name":"d","score":4}
