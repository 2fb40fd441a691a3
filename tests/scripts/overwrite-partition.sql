-- INSERT OVERWRITE of one partition, with a key that another partition holds.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y'), (3, 'c', 'z');
INSERT OVERWRITE t PARTITION (p = 'x') VALUES (2, 'also here'), (4, 'd'), (4, 'e');
SELECT * FROM t;
--> {"id":2,"v":"also here","p":"x"}
--> {"id":2,"v":"b","p":"y"}
--> {"id":3,"v":"c","p":"z"}
--> {"id":4,"v":"e","p":"x"}
