-- An upsert meets a key that appends have stored twice.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t /*+ OPTIONS('write.operation' = 'bulk_insert') */ VALUES (1, 'a'), (1, 'b'), (2, 'c'), (2, 'd');
INSERT INTO t VALUES (1, 'new'), (3, 'e');
SELECT * FROM t;
--> {"id":1,"v":"new"}
--> {"id":1,"v":"new"}
--> {"id":2,"v":"c"}
--> {"id":2,"v":"d"}
--> {"id":3,"v":"e"}
