CREATE TABLE feed (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '3');
CREATE VIEW big (number) COMMENT 'over one' AS SELECT * FROM feed WHERE n > 1;
CREATE VIEW big (number) COMMENT 'over one' AS SELECT * FROM feed WHERE n > 1;
CREATE DATABASE other;
USE other;
CREATE TEMPORARY VIEW doubled AS SELECT number * 2 AS d FROM default_database.big;
-- A view's names and its * mean what they meant when it was made.
CREATE TABLE feed (other STRING);
ALTER TABLE default_database.feed ADD later INT;
SELECT * FROM doubled;
SELECT * FROM default_database.big;
--* the view `big` already exists with the same definition
--> d
--> 4
--> 6
--> number
--> 2
--> 3
USE default_database;
SHOW TABLES;
SHOW VIEWS FROM other;
DESCRIBE big;
SHOW CREATE VIEW big;
--> table name
--> big
--> feed
--> view name
--> doubled
--> name,type,null,key,extras,watermark
--> number,INT,TRUE,,,
--> result
--> "CREATE VIEW `default_catalog`.`default_database`.`big`(`number`) COMMENT 'over one' AS
--> SELECT * FROM feed WHERE n > 1"
ALTER VIEW big AS SELECT n AS number FROM feed WHERE n > 2;
SELECT * FROM other.doubled;
--> d
--> 6
CREATE VIEW big AS SELECT 1;
--! the view `big` already exists with another definition
CREATE VIEW feed AS SELECT 1;
--! `feed` already exists as a table
CREATE VIEW v (a, b) AS SELECT 1;
--! the view names 2 columns, but its query gives 1
DROP TABLE big;
--! `big` is a view; use DROP VIEW
INSERT INTO big VALUES (1);
--! view
CREATE OR REPLACE VIEW big AS SELECT d AS number FROM other.doubled;
SELECT * FROM big;
--! the view `big` reads itself
ALTER VIEW big RENAME TO large;
DROP VIEW large;
SELECT * FROM other.doubled;
--! there is no table `big`
