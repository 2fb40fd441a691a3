-- CREATE TABLE AS takes its types from the query.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '4');
CREATE TABLE t WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'hoodie.datasource.write.recordkey.field' = 'n') AS
SELECT n, n / 3.0 AS third, n * 1e0 AS f, 'lit' AS s, n > 2 AS big, CASE WHEN n = 1 THEN 'one' ELSE 'many' END AS word
  FROM feed;
SELECT * FROM t;
--> {"n":1,"third":0.333333,"f":1.0,"s":"lit","big":false,"word":"one"}
--> {"n":2,"third":0.666667,"f":2.0,"s":"lit","big":false,"word":"many"}
--> {"n":3,"third":1.000000,"f":3.0,"s":"lit","big":true,"word":"many"}
--> {"n":4,"third":1.333333,"f":4.0,"s":"lit","big":true,"word":"many"}
