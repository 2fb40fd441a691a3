-- A stored table is declared again with a computed column and a watermark.
CREATE TABLE src (id BIGINT, price DECIMAL(10,2), qty INT, ts TIMESTAMP(3), CONSTRAINT pk
  PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/src');
INSERT INTO src VALUES (1, 2.5, 4, TIMESTAMP '2023-01-01 00:00:10'), (2, 0.99, 3, TIMESTAMP '2023-01-01 00:00:50'),
  (3, 10, 1, TIMESTAMP '2023-01-01 00:01:10');
CREATE TABLE timed (total AS price * qty, WATERMARK FOR ts AS ts - INTERVAL '1' HOUR) LIKE src;
CREATE TABLE t (w TIMESTAMP(3) PRIMARY KEY NOT ENFORCED, total DECIMAL(20, 2), buyers BIGINT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT HOP_END(ts, INTERVAL '30' SECOND, INTERVAL '1' MINUTE), SUM(total), COUNT(DISTINCT id)
FROM timed GROUP BY HOP(ts, INTERVAL '30' SECOND, INTERVAL '1' MINUTE);
SELECT * FROM t;
--> {"w":"2023-01-01 00:00:30.000","total":10.00,"buyers":1}
--> {"w":"2023-01-01 00:01:00.000","total":12.97,"buyers":2}
--> {"w":"2023-01-01 00:01:30.000","total":12.97,"buyers":2}
--> {"w":"2023-01-01 00:02:00.000","total":10.00,"buyers":1}
