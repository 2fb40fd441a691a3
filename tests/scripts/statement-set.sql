-- Two INSERTs share a view, and one names a static partition and a column list.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '8');
CREATE TEMPORARY VIEW IF NOT EXISTS v AS SELECT n, n * n sq, MOD(n, 2) = 0 AS even FROM feed;
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, dt STRING, sq BIGINT, note STRING, hr INT) PARTITIONED BY (dt, hr)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
CREATE TABLE hole (n INT) WITH ('connector' = 'blackhole');
BEGIN STATEMENT SET;
INSERT INTO hole SELECT n FROM v;
INSERT INTO t PARTITION (dt = '2023-05-01', hr = 7) (sq, id) SELECT sq, n FROM v WHERE even;
END;
SELECT * FROM t;
--> {"id":2,"dt":"2023-05-01","sq":4,"note":null,"hr":7}
--> {"id":4,"dt":"2023-05-01","sq":16,"note":null,"hr":7}
--> {"id":6,"dt":"2023-05-01","sq":36,"note":null,"hr":7}
--> {"id":8,"dt":"2023-05-01","sq":64,"note":null,"hr":7}
