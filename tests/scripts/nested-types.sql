-- Rows, arrays and maps are stored, read back and taken apart.
CREATE TABLE src (id INT PRIMARY KEY NOT ENFORCED, r ROW<a INT, b STRING>, tags ARRAY<STRING>, m MAP <STRING,INT>)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src');
INSERT INTO src VALUES (1, ROW(1, 'x'), ARRAY['p', 'qq'], MAP['k', 1, 'l', 2]), (2, ROW(2, 'yy'), ARRAY['r'], MAP['z',
  3]);
CREATE TABLE t (id INT, tag STRING, b STRING, k INT, size INT, r ROW<x BIGINT, y STRING>, nums ARRAY<BIGINT>,
  PRIMARY KEY (id, tag) NOT ENFORCED) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'table.type' = 'MERGE_ON_READ');
INSERT INTO t SELECT id, tag, s.r.b, m['k'], CARDINALITY(tags), r, ARRAY[id, m['l']]
FROM src s CROSS JOIN UNNEST(tags) AS u (tag);
SELECT * FROM t;
--> {"id":1,"tag":"p","b":"x","k":1,"size":2,"r":{"x":1,"y":"x"},"nums":[1,2]}
--> {"id":1,"tag":"qq","b":"x","k":1,"size":2,"r":{"x":1,"y":"x"},"nums":[1,2]}
--> {"id":2,"tag":"r","b":"yy","k":null,"size":1,"r":{"x":2,"y":"yy"},"nums":[2,null]}
