-- IN, NOT EXISTS, EXCEPT and UNION in one streaming statement.
CREATE TABLE a (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '12');
CREATE TABLE b (m BIGINT) WITH (
  'connector' = 'datagen', 'fields.m.kind' = 'sequence', 'fields.m.start' = '5', 'fields.m.end' = '9');
CREATE TABLE t (why VARCHAR(20), n BIGINT, PRIMARY KEY (why, n) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t
(SELECT 'in', n FROM a WHERE n * 2 IN (SELECT m FROM b))
UNION ALL (SELECT 'not exists', n FROM a WHERE n > 7 AND NOT EXISTS (SELECT 1 FROM b WHERE m = n))
UNION ALL SELECT 'except', n FROM (SELECT n FROM a WHERE n < 7 EXCEPT SELECT m FROM b)
UNION ALL SELECT DISTINCT 'union', x FROM (SELECT n / 5 x FROM a UNION SELECT m / 2 FROM b);
SELECT * FROM t;
--> {"why":"except","n":1}
--> {"why":"except","n":2}
--> {"why":"except","n":3}
--> {"why":"except","n":4}
--> {"why":"in","n":3}
--> {"why":"in","n":4}
--> {"why":"not exists","n":10}
--> {"why":"not exists","n":11}
--> {"why":"not exists","n":12}
--> {"why":"union","n":0}
--> {"why":"union","n":1}
--> {"why":"union","n":2}
--> {"why":"union","n":3}
--> {"why":"union","n":4}
