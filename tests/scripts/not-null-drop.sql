-- DROP leaves out rows with a NULL in a NOT NULL column.
SET table.exec.sink.not-null-enforcer=drop;
CREATE TABLE t (id INT, c CHAR(4), v VARCHAR(3) NOT NULL, n INT NULL, PRIMARY KEY (id) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT NULLIF(id, 3), 'ab', NULLIF(v, 'no'), id FROM (VALUES
  (1, 'a', '中文字符串'), (2, 'abcdef', 'x'), (3, 'c', 'y'), (4, 'd', 'no')) AS v (id, c, v);
SELECT * FROM t;
--> {"id":1,"c":"ab  ","v":"中文字","n":1}
--> {"id":2,"c":"ab  ","v":"x","n":2}
