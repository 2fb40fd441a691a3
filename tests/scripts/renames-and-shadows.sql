-- Objects that are renamed and shadowed, and semicolons that end nothing.
SET 'pipeline.name' = 'load; daily';
SET 'parallelism.default' = '2';
CREATE DATABASE IF NOT EXISTS dw COMMENT 'warehouse' WITH ('owner' = 'me');
USE dw;
CREATE TABLE draft (id INT PRIMARY KEY NOT ENFORCED, `value` STRING, `Value2` STRING, `order` INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
ALTER TABLE draft RENAME TO t;
CREATE VIEW v AS SELECT 1 id, 'old' s;
CREATE TEMPORARY VIEW v AS SELECT 2 id, 'temporary' s;
INSERT /* a comment; with a semicolon */ INTO default_catalog.dw.t SELECT v.*, 'it''s -- no comment', -1
  FROM v -- the end
;
SELECT * FROM t;
--> {"id":2,"value":"temporary","Value2":"it's -- no comment","order":-1}
