-- Appends store each type without going through Avro.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, a TINYINT, b SMALLINT, c DECIMAL(5, 2), d DECIMAL(25, 4),
  e TIMESTAMP(3), f TIMESTAMP(6), g DATE,
  h BYTES, i ARRAY<INT>, j ROW<x INT, y STRING>, k FLOAT, l TIMESTAMP(0))
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'write.operation' = 'insert');
INSERT INTO t VALUES (1, CAST(1 AS TINYINT), CAST(2 AS SMALLINT), -1.5, 123456789012345.1234,
  TIMESTAMP '2023-01-01 01:02:03.456',
  TIMESTAMP '2023-01-01 01:02:03.456789', DATE '1999-01-01', X'01', ARRAY[1, 2], ROW(1, 'y'), 0.1,
  TIMESTAMP '2023-01-01 01:02:03');
SELECT * FROM t;
--> {"id":1,"a":1,"b":2,"c":-1.50,"d":123456789012345.1234,"e":"2023-01-01 01:02:03.456","f":"2023-01-01 01:02:03.456789","g":"1999-01-01","h":"AQ==","i":[1,2],"j":{"x":1,"y":"y"},"k":0.1,"l":"2023-01-01 01:02:03"}
