-- A statement set fills two tables, which a join then combines.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '10');
CREATE TABLE a (k INT PRIMARY KEY NOT ENFORCED, total INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/a', 'table.type' = 'MERGE_ON_READ');
CREATE TABLE b (k INT PRIMARY KEY NOT ENFORCED, top_n INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/b', 'index.type' = 'BUCKET');
SET 'pipeline.name' = 'both';
EXECUTE STATEMENT SET
BEGIN
  INSERT INTO a SELECT MOD(n, 4), SUM(n) FROM feed GROUP BY MOD(n, 4);
  INSERT INTO b SELECT MOD(n, 3), n FROM feed;
END;
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, total INT, top_n INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT * FROM a LEFT JOIN b USING (k);
SELECT * FROM t;
--> {"k":0,"total":12,"top_n":9}
--> {"k":1,"total":15,"top_n":10}
--> {"k":2,"total":18,"top_n":8}
--> {"k":3,"total":10,"top_n":null}
