-- The MySQL tables that the workloads read. Deterministic, and kept out of the binlog. @rows is 10 million at full size.
SET sql_log_bin = 0;
CREATE DATABASE test;
USE test;

CREATE TABLE thousand (n INT PRIMARY KEY);
INSERT INTO thousand WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 999) SELECT n FROM r;
CREATE TABLE million (n INT PRIMARY KEY);
INSERT INTO million SELECT a.n * 1000 + b.n + 1 AS n FROM thousand a, thousand b WHERE a.n * 1000 < @rows ORDER BY n;
CREATE VIEW ids AS SELECT t.n * 1000000 + m.n AS id FROM thousand t STRAIGHT_JOIN million m WHERE t.n < 10;

-- 10 million narrow rows.
CREATE TABLE mysql_cdc (id INT NOT NULL AUTO_INCREMENT, name VARCHAR(100) DEFAULT NULL, PRIMARY KEY (id)) ENGINE = InnoDB;
INSERT INTO mysql_cdc SELECT id, CONCAT('test', id) FROM ids WHERE id <= @rows ORDER BY id;

-- 2 million rows of the usual business types, over 30 days.
CREATE TABLE orders (
  id BIGINT PRIMARY KEY, customer_id INT NOT NULL, status VARCHAR(16) NOT NULL, amount DECIMAL(12, 2), quantity SMALLINT,
  weight DOUBLE, token CHAR(32), note VARCHAR(200), day DATE NOT NULL, updated_at DATETIME(3) NOT NULL);
INSERT INTO orders
SELECT id, CRC32(id) % 200000, ELT(1 + CRC32(id) % 4, 'new', 'paid', 'shipped', 'closed'), CRC32(id + 1) % 1000000 / 100, 1 + id % 9,
       CRC32(id + 2) / 1e6, MD5(id), IF(id % 5 = 0, NULL, CONCAT('deliver to dock ', id % 977, ' 号, ref ', LEFT(SHA1(id), 12))),
       DATE '2026-01-01' + INTERVAL (id - 1) DIV CEIL(@rows / 150) DAY, TIMESTAMP '2026-01-01 00:00:00' + INTERVAL id * 1296000 MICROSECOND
FROM ids WHERE id <= @rows / 5 ORDER BY id;
