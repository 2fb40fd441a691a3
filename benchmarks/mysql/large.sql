-- A narrow table of @rows rows, kept out of the binlog, and then a fifth as many changes in transactions of 1,000:
-- 80% updates and 10% deletes, of keys scattered over the whole table, and 10% inserts.
SET sql_log_bin = 0;
ALTER INSTANCE DISABLE INNODB REDO_LOG;
CREATE DATABASE test;
USE test;

CREATE TABLE thousand (n BIGINT PRIMARY KEY) ENGINE = MEMORY;
INSERT INTO thousand WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 999) SELECT n FROM r;
CREATE TABLE ten_thousand (n BIGINT NOT NULL) ENGINE = MEMORY;
INSERT INTO ten_thousand SELECT a.n * 1000 + b.n + 1 AS n FROM thousand a, thousand b WHERE a.n < 10 ORDER BY n;
CREATE TABLE large (id BIGINT PRIMARY KEY, name VARCHAR(100));

DELIMITER //
CREATE PROCEDURE make_rows(total BIGINT)
BEGIN
  DECLARE k BIGINT DEFAULT 0;
  WHILE k < total DO
    INSERT INTO large SELECT k + n, CONCAT('test', k + n) FROM ten_thousand;
    SET k = k + 10000;
  END WHILE;
END //
-- The factor is a prime, so no key is changed twice.
CREATE PROCEDURE make_changes(total BIGINT)
BEGIN
  DECLARE k BIGINT DEFAULT 0;
  WHILE k < total DIV 5 DO
    CASE k DIV 1000 % 10
      WHEN 8 THEN DELETE large FROM thousand STRAIGHT_JOIN large ON id = (k + n) * 2654435761 % total + 1;
      WHEN 9 THEN INSERT INTO large SELECT total + k + n, CONCAT('last', k + n) FROM thousand;
      ELSE UPDATE thousand STRAIGHT_JOIN large ON id = (k + n) * 2654435761 % total + 1 SET name = CONCAT('next', k + n);
    END CASE;
    SET k = k + 1000;
  END WHILE;
END //
DELIMITER ;

CALL make_rows(@rows);
SET sql_log_bin = 1;
CALL make_changes(@rows);
SET sql_log_bin = 0;
ALTER INSTANCE ENABLE INNODB REDO_LOG;
