-- COLLECT, TIME, TIMESTAMP_LTZ and small integers are stored.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '7');
CREATE TABLE t (k TINYINT PRIMARY KEY NOT ENFORCED, bag MULTISET<STRING>, s SMALLINT, f FLOAT, b BYTES, t0 TIME)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT CAST(MOD(n, 2) AS TINYINT), COLLECT(CAST(n / 100 AS STRING)), SUM(CAST(n AS SMALLINT)),
  AVG(CAST(n AS FLOAT) / 4),
  CAST(MAX(CAST(n AS STRING)) AS BYTES), TIME '10:11:12' FROM feed GROUP BY CAST(MOD(n, 2) AS TINYINT);
SELECT * FROM t;
--> {"k":0,"bag":{"0":3},"s":12,"f":1.0,"b":"Ng==","t0":"10:11:12"}
--> {"k":1,"bag":{"0":4},"s":16,"f":1.0,"b":"Nw==","t0":"10:11:12"}
