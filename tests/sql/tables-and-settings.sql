CREATE TABLE t (a INT COMMENT '注释', b STRING NULL, CONSTRAINT pk PRIMARY KEY (a)) COMMENT 'kept' WITH ('connector' = 'print');
create table t (`a` INTEGER PRIMARY KEY NOT ENFORCED, b VARCHAR) with ('connector' = 'x', 'connector' = 'print');
--* the table `t` already exists with the same definition
CREATE TABLE t (a INT) WITH ('connector' = 'print');
--! the table `t` already exists with another definition
CREATE TABLE IF NOT EXISTS t (a INT) WITH ('connector' = 'blackhole');
INSERT INTO t VALUES (1, 'first');
--> +I[1, first]
CREATE TEMPORARY TABLE t (a INT) WITH ('connector' = 'print', 'print-identifier' = 'temporary');
INSERT INTO t VALUES (1);
--> temporary> +I[1]
DROP TABLE t;
--! `t` is temporary; use DROP TEMPORARY TABLE
DROP TEMPORARY TABLE t;
DROP TABLE t;
DROP TABLE IF EXISTS t;
DROP TABLE t;
--! the table `t` does not exist

CREATE TABLE u (a INT, a INT);
--! the column `a` is declared twice
CREATE TABLE u (id INT, PRIMARY KEY (idd) NOT ENFORCED);
--! there is no column `idd`; did you mean `id`?
CREATE TABLE other.u (a INT);
--! the database `other` does not exist
CREATE TABLE hive.other.u (a INT);
--! there is no catalog `hive`
CREATE TABLE u (a INT) WITH ('connector' = 'mysql_cdc');
SELECT * FROM u;
--! there is no connector 'mysql_cdc'; did you mean 'mysql-cdc'?
SELECT * FROM u /*+ OPTIONS('connector' = 'pulsar') */;
--! the connector 'pulsar' is not supported
INSERT INTO u /*+ OPTIONS('connector' = 'print', 'print-identifer' = 'p') */ VALUES (1);
--! unknown option 'print-identifer'; did you mean 'print-identifier'?

SET pipeline.name = a-b/c:1;
SET 'fs.s3a.secret.key' = 'hunter2';
SET 'jdbc.url' = 'mysql://root:hunter2@host/db?password=hunter2';
set execution.checkpointing.interval=600sec;
SET aglet.threads=1;
RESET aglet.threads;
SET;
--> key,value
--> execution.checkpointing.interval,600sec
--> fs.s3a.secret.key,******
--> jdbc.url,mysql://******@host/db?password=******
--> pipeline.name,a-b/c:1
RESET;
SET;
--> key,value
SET 'execution.checkpointing.interval' = 'soon';
--! must be a duration such as 10s or 5min, not 'soon'
SET 'aglet.memroy' = '1gb';
--! there is no setting 'aglet.memroy'
SET aglet.memory = 1kb;
--! must be from 16mb
