-- Empty, NULL and nested partition values in a merge-on-read table.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, p STRING, v STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t VALUES (1, '', 'a'), (2, CAST(NULL AS STRING), 'b'), (3, '2023/01/02', 'c'), (4, '北 京', 'd'), (5,
  'a%20b', 'e');
SELECT * FROM t;
--> {"id":1,"p":"","v":"a"}
--> {"id":2,"p":null,"v":"b"}
--> {"id":3,"p":"2023/01/02","v":"c"}
--> {"id":4,"p":"北 京","v":"d"}
--> {"id":5,"p":"a%20b","v":"e"}
