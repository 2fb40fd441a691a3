-- Values are cast to the sink's types without being asked, which cuts long text.
CREATE TABLE t (id BIGINT
  PRIMARY KEY NOT ENFORCED, d DECIMAL(6, 2), f FLOAT, x DOUBLE, c VARCHAR(5), v VARCHAR(2), t0 TIMESTAMP(0),
  t3 TIMESTAMP(3), t6 TIMESTAMP, whole DECIMAL, label STRING)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t VALUES
  (1, 1.005, 1.1, 2, 'ab', 'long text', TIMESTAMP '2023-01-02 03:04:05.678', TIMESTAMP '2023-01-02 03:04:05.678912',
    TIMESTAMP '2023-01-02 03:04:05.000000', 2.5, CASE WHEN 1 > 0 THEN 'a' ELSE 'long' END),
  (2, 7, 3, 0.1, 'abcdefg', '', TIMESTAMP '2023-01-02 03:04:05', TIMESTAMP '2023-01-02 03:04:05.1',
    TIMESTAMP '2023-01-02 03:04:05.123456', -3.5, 'plain');
SELECT * FROM t;
--> {"id":1,"d":1.01,"f":1.1,"x":2.0,"c":"ab","v":"lo","t0":"2023-01-02 03:04:05","t3":"2023-01-02 03:04:05.678","t6":"2023-01-02 03:04:05.000000","whole":3,"label":"a"}
--> {"id":2,"d":7.00,"f":3.0,"x":0.1,"c":"abcde","v":"","t0":"2023-01-02 03:04:05","t3":"2023-01-02 03:04:05.100","t6":"2023-01-02 03:04:05.123456","whole":-4,"label":"plain"}
