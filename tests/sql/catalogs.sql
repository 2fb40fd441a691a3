CREATE CATALOG lake WITH ('type' = 'generic_in_memory', 'default-database' = 'main');
CREATE CATALOG lake WITH ('default-database' = 'main', 'type' = 'generic_in_memory');
CREATE DATABASE lake.ods COMMENT '原始层' WITH ('owner' = 'me');
CREATE DATABASE lake.ods;
CREATE TABLE feed (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '2');
CREATE TABLE lake.ods.shown (n INT) WITH ('connector' = 'print');
USE CATALOG lake;
SHOW CURRENT DATABASE;
--* the catalog `lake` already exists with the same definition
--* the database `ods` already exists with the same definition
--> current database name
--> main
USE ods;
INSERT INTO shown SELECT * FROM feed;
--! there is no table `feed` in `lake`.`ods`; did you mean default_catalog.default_database.`feed`?
INSERT INTO shown SELECT default_catalog.default_database.feed.n FROM default_catalog.default_database.feed;
--> +I[1]
--> +I[2]
CREATE TEMPORARY TABLE t_1 (n INT);
CREATE TABLE tx1 (n INT);
CREATE TABLE 表1 (n INT);
CREATE TABLE main.elsewhere (n INT);
SHOW CATALOGS;
SHOW CURRENT CATALOG;
SHOW DATABASES NOT LIKE 'o%';
SHOW DATABASES FROM default_catalog;
SHOW TABLES ILIKE 'T\_%';
SHOW TABLES LIKE '_1';
SHOW TABLES IN lake.main;
--> catalog name
--> default_catalog
--> lake
--> current catalog name
--> lake
--> database name
--> main
--> database name
--> default_database
--> table name
--> t_1
--> table name
--> 表1
--> table name
--> elsewhere
CREATE CATALOG lake WITH ('type' = 'generic_in_memory');
--! the catalog `lake` already exists with another definition
USE odds;
--! there is no database `odds` in `lake`; did you mean `ods`?
USE default_catalog;
--! `default_catalog` is a catalog; use USE CATALOG
DROP CATALOG lake;
--! `lake` is in use
DROP DATABASE ods;
--! the database `ods` is not empty
USE default_catalog.default_database;
DROP DATABASE lake.ods CASCADE;
DROP DATABASE IF EXISTS lake.ods;
SHOW DATABASES FROM lake;
DROP CATALOG lake;
DROP CATALOG IF EXISTS lake;
SHOW CATALOGS;
--> database name
--> main
--> catalog name
--> default_catalog

-- What only sets up a JVM passes, and the keys of stores do not upset connectors that have no use for them.
ADD JAR '/opt/flink/lib/hudi.jar';
LOAD MODULE hive WITH ('hive-version' = '3.1.2');
USE MODULES core, hive;
DROP TEMPORARY FUNCTION IF EXISTS f;
SET 's3.endpoint' = 'http://127.0.0.1:1';
SELECT * FROM feed WHERE n = 1;
SHOW FUNCTIONS LIKE 'date_f%';
--* has no effect: Aglet loads no jars
--> n
--> 1
--> function name
--> DATE_FORMAT
USE MODULES hive, core;
--! putting another module's functions first is not supported
SET table.sql-dialect = hive;
--! 'table.sql-dialect' = 'hive' is not supported
