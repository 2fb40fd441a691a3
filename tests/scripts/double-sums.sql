-- Sums of DOUBLE depend on their order, which is the source's.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '5000');
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, s DOUBLE, a DOUBLE, v DOUBLE, sd DOUBLE)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT MOD(n, 3), SUM(n * 0.1e0), AVG(SQRT(n)), VAR_POP(n / 7e0), STDDEV_SAMP(n / 7e0) FROM feed
  GROUP BY MOD(n, 3);
SELECT * FROM t;
--> {"k":0,"s":416583.3,"a":47.15202542618255,"v":42482.98469387748,"sd":206.1758957783376}
--> {"k":1,"s":416750.0,"a":47.13819122813492,"v":42534.00000000004,"sd":206.29961369872927}
--> {"k":2,"s":416916.7,"a":47.15223113394408,"v":42534.00000000005,"sd":206.29961369872933}
