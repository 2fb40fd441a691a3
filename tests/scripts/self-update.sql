-- A table is read to update itself, with a string as its ordering field.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (uuid STRING, n INT, ts STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t VALUES ('a', 1, '9'), ('b', 2, '10'), ('c', 3, '2');
INSERT INTO t SELECT uuid, n * 10, '11' FROM t;
SELECT * FROM t;
--> {"uuid":"a","n":1,"ts":"9"}
--> {"uuid":"b","n":20,"ts":"11"}
--> {"uuid":"c","n":3,"ts":"2"}
