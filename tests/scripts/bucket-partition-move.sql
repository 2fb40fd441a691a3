-- Under a bucket index a key that changes partition is in both.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'index.type' = 'BUCKET',
  'hoodie.bucket.index.num.buckets' = '2');
INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'x');
INSERT INTO t VALUES (1, 'moved', 'y'), (2, 'B', 'x'), (2, 'null', CAST(NULL AS STRING));
SELECT * FROM t;
--> {"id":1,"v":"a","p":"x"}
--> {"id":1,"v":"moved","p":"y"}
--> {"id":2,"v":"B","p":"x"}
--> {"id":2,"v":"null","p":null}
