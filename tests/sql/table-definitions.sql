CREATE TABLE base (
  twice AS id * 2 COMMENT 'it''s computed',
  id INT,
  src STRING METADATA FROM '_hoodie_record_key' VIRTUAL,
  at TIMESTAMP(3),
  tags ARRAY<ROW<`a``b` INT NOT NULL>>,
  now AS PROCTIME(),
  WATERMARK FOR at AS at - INTERVAL '5' SECOND,
  PRIMARY KEY (id) NOT ENFORCED
) COMMENT '表' PARTITIONED BY (at) WITH ('connector' = 'hudi', 'path' = 'p', 'fs.s3a.secret.key' = 'hunter2', 'a.password' = '${env:PW}');
DESCRIBE base;
--> name,type,null,key,extras,watermark,comment
--> twice,INT,FALSE,,AS id * 2,,it's computed
--> id,INT,FALSE,PRI(id),,,
--> src,STRING,TRUE,,METADATA FROM '_hoodie_record_key' VIRTUAL,,
--> at,TIMESTAMP(3) *ROWTIME*,TRUE,,,at - INTERVAL '5' SECOND,
--> tags,ARRAY<ROW<`a``b` INT NOT NULL>>,TRUE,,,,
--> now,TIMESTAMP_LTZ(3) *PROCTIME*,FALSE,,AS PROCTIME(),,

CREATE TABLE bare (more INT, PRIMARY KEY (more)) WITH ('x' = 'y') LIKE base (EXCLUDING ALL);
SHOW CREATE TABLE bare;
--> result
--> "CREATE TABLE `default_catalog`.`default_database`.`bare` (
-->   `id` INT NOT NULL,
-->   `at` TIMESTAMP(3),
-->   `tags` ARRAY<ROW<`a``b` INT NOT NULL>>,
-->   `more` INT NOT NULL,
-->   PRIMARY KEY (`more`) NOT ENFORCED
--> ) PARTITIONED BY (`at`) WITH (
-->   'x' = 'y'
--> )"
CREATE TABLE other (twice AS id + id, WATERMARK FOR at AS at) PARTITIONED BY (id) WITH ('path' = 'q')
  LIKE base (OVERWRITING GENERATED, OVERWRITING WATERMARKS EXCLUDING METADATA EXCLUDING PARTITIONS);
ALTER TABLE other ADD (note STRING COMMENT 'new', thrice AS id * 3);
ALTER TABLE other SET ('table.type' = 'MERGE_ON_READ');
ALTER TABLE other RESET ('path');
ALTER TABLE other RENAME TO renamed;
SHOW CREATE TABLE renamed;
--> result
--> "CREATE TABLE `default_catalog`.`default_database`.`renamed` (
-->   `twice` AS id + id COMMENT 'it''s computed',
-->   `id` INT NOT NULL,
-->   `at` TIMESTAMP(3),
-->   `tags` ARRAY<ROW<`a``b` INT NOT NULL>>,
-->   `now` AS PROCTIME(),
-->   `note` STRING COMMENT 'new',
-->   `thrice` AS id * 3,
-->   WATERMARK FOR `at` AS at,
-->   PRIMARY KEY (`id`) NOT ENFORCED
--> ) PARTITIONED BY (`id`) WITH (
-->   'a.password' = '${env:PW}',
-->   'connector' = 'hudi',
-->   'fs.s3a.secret.key' = '******',
-->   'table.type' = 'MERGE_ON_READ'
--> )"
SHOW COLUMNS FROM bare LIKE 'm%';
--> name,type,null,key,extras,watermark
--> more,INT,FALSE,PRI(more),,

CREATE TABLE u (id BIGINT) LIKE base;
--! the table `base` already has a column `id`
CREATE TABLE u (twice AS 2) LIKE base;
--! add (OVERWRITING GENERATED) after LIKE
CREATE TABLE u (PRIMARY KEY (at)) LIKE base;
--! add (EXCLUDING CONSTRAINTS) after LIKE
CREATE TABLE u WITH ('path' = 'q') LIKE base (INCLUDING ALL);
--! already has the option 'path'
CREATE TABLE u LIKE base (EXCLUDING OPTIONS INCLUDING OPTIONS);
--! OPTIONS is named twice
CREATE TABLE u (a INT, b AS a, PRIMARY KEY (b));
--! `b` is not a stored column
CREATE TABLE u (amount INT, b AS amont + 1);
--! did you mean `amount`?
CREATE TABLE u (a INT, WATERMARK FOR a AS a);
--! WATERMARK
ALTER TABLE renamed RENAME TO base;
--! `base` already exists
ALTER TABLE renamed DROP note;
--! ALTER TABLE ... DROP is not supported

CREATE TABLE stored (id INT PRIMARY KEY, part STRING, k STRING METADATA FROM '_hoodie_record_key' VIRTUAL,
  _hoodie_partition_path STRING METADATA VIRTUAL)
PARTITIONED BY (part) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t', 'table.type' = 'MERGE_ON_READ');
INSERT INTO stored VALUES (1, 'a');
INSERT INTO stored VALUES (2, 'a');
SELECT * FROM stored;
SELECT k, _hoodie_partition_path FROM stored /*+ OPTIONS('read.streaming.enabled' = 'true') */;
--> id,part,k,_hoodie_partition_path
--> 1,a,1,a
--> 2,a,2,a
--> op,k,_hoodie_partition_path
--> +I,2,a
CREATE TABLE wrong (topic STRING METADATA VIRTUAL) LIKE stored;
SELECT id FROM wrong;
--! asks for 'topic', but hudi has only _hoodie_commit_time,

CREATE TABLE copied (PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/copied')
  AS SELECT id, UPPER(part) AS part FROM stored;
SELECT * FROM copied;
--> id,part
--> 1,A
--> 2,A
-- The script so far has now run twice.
SELECT COUNT(*) AS n FROM copied;
--> n
--> 2
