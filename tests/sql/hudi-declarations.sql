-- What a script says about a table that exists: it may leave things out, but not contradict them.
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING, ts BIGINT, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t VALUES (1, 'a', 5, 'x');
INSERT INTO t /*+ OPTIONS('table.type' = 'COPY_ON_WRITE') */ VALUES (1, 'b', 6, 'x');
--! 'table.type' differs from the existing table's, which is MERGE_ON_READ
INSERT INTO t /*+ OPTIONS('index.type' = 'BUCKET') */ VALUES (1, 'b', 6, 'x');
--! bucket index
INSERT INTO t VALUES (1, 'b', NULL, 'x');
--! the ordering field 'ts' cannot be NULL
INSERT INTO t /*+ OPTIONS('hoodie.write.table.version' = '9', 'precombine.field' = 'v', 'changelog.enabled' = 'true',
  'hoodie.write.record.merge.mode' = 'COMMIT_TIME_ORDERING') */ VALUES (1, 'z', 4, 'x');
--* keeps its own table version, 6
--* keeps its own ordering fields (ts)
--* keeps its own payload or merge mode
--* was made without 'changelog.enabled'

CREATE TABLE other_key (id INT, v STRING PRIMARY KEY NOT ENFORCED, ts BIGINT, p STRING)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
INSERT INTO other_key VALUES (1, 'b', 6, 'x');
--! the key is declared as (v), but the existing table's is (id)
CREATE TABLE other_partition (id INT, v STRING, ts BIGINT, p STRING) PARTITIONED BY (v)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
INSERT INTO other_partition VALUES (1, 'b', 6, 'x');
--! declared as partitioned by (v), but the existing table is partitioned by (p)
CREATE TABLE other_type (id INT, v DATE, ts BIGINT, p STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
INSERT INTO other_type VALUES (1, DATE '2020-01-02', 6, 'x');
--! it is declared as DATE, but the table stores STRING
SELECT * FROM other_type;
--! `v`
CREATE TABLE fewer (id INT, ts BIGINT, p STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
INSERT INTO fewer VALUES (1, 6, 'x');
--! the existing table has the column 'v' STRING, which updates would erase

-- The table knows its type, key, partitions and ordering field, and columns go by name.
CREATE TABLE bare (p STRING, ts BIGINT, v STRING, id INT) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
INSERT INTO bare VALUES ('x', 4, 'late', 1), ('y', 1, 'b', 2);
INSERT INTO bare VALUES ('y', 2, 'B', 2);
INSERT INTO fewer /*+ OPTIONS('write.operation' = 'insert') */ VALUES (3, 1, 'z');
SELECT * FROM bare;
--> p,ts,v,id
--> x,5,a,1
--> y,2,B,2
--> z,1,,3
CREATE TABLE more (id BIGINT, absent STRING) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
SELECT * FROM more WHERE absent IS NULL AND id < 3;
--> id,absent
--> 1,
--> 2,
--* has no column 'absent', so it reads as NULL
