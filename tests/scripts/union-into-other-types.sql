-- Numbers and timestamps go into columns of other types.
CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, d DOUBLE, f FLOAT, m DECIMAL(10, 2), seen TIMESTAMP(3))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT 1, 1.1, 2, 7, CAST('2023-01-01 10:00:00.12' AS TIMESTAMP)
  UNION ALL SELECT 2, CAST(1.1 AS FLOAT), 3, 1.255, TO_TIMESTAMP('20230102', 'yyyyMMdd');
SELECT * FROM t;
--> {"id":1,"d":1.1,"f":2.0,"m":7.00,"seen":"2023-01-01 10:00:00.120"}
--> {"id":2,"d":1.100000023841858,"f":3.0,"m":1.26,"seen":"2023-01-02 00:00:00.000"}
