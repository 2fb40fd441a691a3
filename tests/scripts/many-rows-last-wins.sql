-- With no ordering field, the last of many generated rows wins.
CREATE TABLE feed (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '30000');
CREATE TABLE t (k BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT MOD(n, 7), n FROM feed;
SELECT * FROM t;
--> {"k":0,"n":29995}
--> {"k":1,"n":29996}
--> {"k":2,"n":29997}
--> {"k":3,"n":29998}
--> {"k":4,"n":29999}
--> {"k":5,"n":30000}
--> {"k":6,"n":29994}
