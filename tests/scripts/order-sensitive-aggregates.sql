-- FIRST_VALUE, LAST_VALUE and LISTAGG follow the order of the source.
CREATE TABLE feed (n INT, k AS MOD(n, 3), s AS CASE WHEN MOD(n, 4) > 0 THEN CONCAT('s', CAST(n AS STRING)) END) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '24');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, f STRING, l STRING, every_one STRING, c BIGINT, big BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT k, FIRST_VALUE(s), LAST_VALUE(s), LISTAGG(s, '|'), COUNT(s), COUNT(*) FILTER (WHERE n > 10)
FROM feed GROUP BY k;
SELECT * FROM t;
--> {"k":0,"f":"s3","l":"s21","every_one":"s3|s6|s9|s15|s18|s21","c":6,"big":5}
--> {"k":1,"f":"s1","l":"s22","every_one":"s1|s7|s10|s13|s19|s22","c":6,"big":4}
--> {"k":2,"f":"s2","l":"s23","every_one":"s2|s5|s11|s14|s17|s23","c":6,"big":5}
