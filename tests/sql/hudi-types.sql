-- Every type goes through a log, a compaction and a copy-on-write merge.
CREATE TABLE logged (
  id INT PRIMARY KEY NOT ENFORCED, b BOOLEAN, i8 TINYINT, i16 SMALLINT, i64 BIGINT, f FLOAT, d DOUBLE,
  m DECIMAL(4, 2), wide DECIMAL(38, 9), s STRING, raw BYTES, dt DATE, tm TIME(3), t3 TIMESTAMP(3), t6 TIMESTAMP(6),
  tz TIMESTAMP_LTZ(3)
) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/scalars', 'table.type' = 'MERGE_ON_READ');
INSERT INTO logged (id) VALUES (1), (2);
INSERT INTO logged VALUES (1, TRUE, CAST(-128 AS TINYINT), CAST(32767 AS SMALLINT), -9223372036854775807,
  CAST(0.3 AS FLOAT), 2.5E-300, -99.99, -12345678901234567890123456789.123456789, 'π 😀', X'00FF', DATE '1582-10-04',
  TIME '23:59:59.999', TIMESTAMP '1969-12-31 23:59:59.999', TIMESTAMP '9999-12-31 23:59:59.999999',
  TIMESTAMP '2024-02-29 01:02:03.004');
SELECT * FROM logged;
--> id,b,i8,i16,i64,f,d,m,wide,s,raw,dt,tm,t3,t6,tz
--> 1,TRUE,-128,32767,-9223372036854775807,0.3,2.5E-300,-99.99,-12345678901234567890123456789.123456789,π 😀,x'00ff',1582-10-04,23:59:59.999,1969-12-31 23:59:59.999,9999-12-31 23:59:59.999999,2024-02-29 01:02:03.004
--> 2,,,,,,,,,,,,,,,
INSERT INTO logged /*+ OPTIONS('compaction.delta_commits' = '1') */ (id) VALUES (2);
INSERT INTO logged /*+ OPTIONS('path' = '${WAREHOUSE}/copy', 'table.type' = 'COPY_ON_WRITE') */ (id) VALUES (1);
INSERT INTO logged /*+ OPTIONS('path' = '${WAREHOUSE}/copy', 'table.type' = 'COPY_ON_WRITE') */
  SELECT * FROM logged /*+ OPTIONS('hoodie.datasource.query.type' = 'read_optimized') */;
SELECT * FROM logged /*+ OPTIONS('path' = '${WAREHOUSE}/copy') */ WHERE m < 0 AND i8 < 0 AND tz > TIMESTAMP '2024-01-01 00:00:00';
--> id,b,i8,i16,i64,f,d,m,wide,s,raw,dt,tm,t3,t6,tz
--> 1,TRUE,-128,32767,-9223372036854775807,0.3,2.5E-300,-99.99,-12345678901234567890123456789.123456789,π 😀,x'00ff',1582-10-04,23:59:59.999,1969-12-31 23:59:59.999,9999-12-31 23:59:59.999999,2024-02-29 01:02:03.004

CREATE TABLE nested (id INT PRIMARY KEY NOT ENFORCED, a ARRAY<ARRAY<INT>>, m MAP<STRING, ROW<x INT, y ARRAY<STRING>>>, r ROW<n INT>)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/nested', 'table.type' = 'MERGE_ON_READ');
INSERT INTO nested VALUES (1, ARRAY[ARRAY[1, NULL]], MAP['k', ROW(1, ARRAY['a'])], ROW(1));
INSERT INTO nested VALUES (2, ARRAY[NULL, ARRAY[2]], MAP['k', ROW(2, ARRAY['b', NULL])], ROW(2)), (3, NULL, NULL, NULL);

-- A nested field is widened and another is added.
CREATE TABLE evolved (id INT, a ARRAY<ARRAY<BIGINT>>, m MAP<STRING, ROW<x INT, y ARRAY<STRING>>>, r ROW<n BIGINT, s STRING>)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/nested', 'compaction.delta_commits' = '1');
INSERT INTO evolved VALUES (4, ARRAY[ARRAY[4000000000]], NULL, ROW(4000000000, 'new'));
SELECT * FROM evolved /*+ OPTIONS('hoodie.datasource.query.type' = 'read_optimized') */;
--> id,a,m,r
--> 1,"[[1, NULL]]","{k=(1, [a])}","(1, NULL)"
--> 2,"[NULL, [2]]","{k=(2, [b, NULL])}","(2, NULL)"
--> 3,,,
--> 4,[[4000000000]],,"(4000000000, new)"

CREATE TABLE nanos (id INT PRIMARY KEY NOT ENFORCED, t TIMESTAMP(9)) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/a');
INSERT INTO nanos (id) VALUES (1);
--! Hudi cannot store TIMESTAMP(9)
CREATE TABLE int_keys (id INT PRIMARY KEY NOT ENFORCED, m MAP<INT, INT>) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/a');
INSERT INTO int_keys (id) VALUES (1);
--! a map's keys must be text
