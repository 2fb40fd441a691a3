-- Hudi's upserts leave a map's entries in the order of a Java hash map.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, m MAP<STRING, INT>, r ROW<m MAP<STRING, INT>>, p INT)
  PARTITIONED BY (p) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result',
  'index.bootstrap.enabled' = 'true');
CREATE VIEW maps (id, m) AS VALUES (1, MAP['wave', 1, 'salt', 2]), (2, MAP['colour', 1, 'size', 2, 'weight', 3]),
  (3, MAP['e', 1, 'd', 2, 'c', 3, 'b', 4, 'a', 5]), (4, MAP['北京', 1, '上海', 2, 'os', 3, 'browser', 4]);
INSERT INTO t SELECT id, m, ROW(m), 1 FROM maps UNION ALL SELECT id + 10, m, ROW(m), 2 FROM maps;
INSERT INTO t SELECT id + 10, m, ROW(m), 2 FROM maps WHERE id = 1;
SELECT * FROM t;
--> {"id":1,"m":{"salt":2,"wave":1},"r":{"m":{"salt":2,"wave":1}},"p":1}
--> {"id":11,"m":{"salt":2,"wave":1},"r":{"m":{"salt":2,"wave":1}},"p":2}
--> {"id":12,"m":{"colour":1,"size":2,"weight":3},"r":{"m":{"colour":1,"size":2,"weight":3}},"p":2}
--> {"id":13,"m":{"a":5,"b":4,"c":3,"d":2,"e":1},"r":{"m":{"a":5,"b":4,"c":3,"d":2,"e":1}},"p":2}
--> {"id":14,"m":{"os":3,"browser":4,"上海":2,"北京":1},"r":{"m":{"os":3,"browser":4,"上海":2,"北京":1}},"p":2}
--> {"id":2,"m":{"colour":1,"size":2,"weight":3},"r":{"m":{"colour":1,"size":2,"weight":3}},"p":1}
--> {"id":3,"m":{"a":5,"b":4,"c":3,"d":2,"e":1},"r":{"m":{"a":5,"b":4,"c":3,"d":2,"e":1}},"p":1}
--> {"id":4,"m":{"os":3,"browser":4,"上海":2,"北京":1},"r":{"m":{"os":3,"browser":4,"上海":2,"北京":1}},"p":1}
