SELECT id, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id DESC) AS r FROM a;
--: id INT NOT NULL | r BIGINT NOT NULL
--> [1, 3]
--> [2, 2]
--> [3, 2]
--> [4, 1]
--> [5, 1]
--> [6, 1]
--> [7, 1]
SELECT id, RANK() OVER (ORDER BY x), DENSE_RANK() OVER (ORDER BY x DESC) FROM a;
--: id INT NOT NULL | EXPR$1 BIGINT NOT NULL | EXPR$2 BIGINT NOT NULL
--> [1, 4, 2]
--> [2, 6, 1]
--> [3, 6, 1]
--> [4, 1, 4]
--> [5, 2, 3]
--> [6, 2, 3]
--> [7, 4, 2]
SELECT id, PERCENT_RANK() OVER (ORDER BY x), CUME_DIST() OVER (ORDER BY id) FROM a;
--: id INT NOT NULL | EXPR$1 DOUBLE NOT NULL | EXPR$2 DOUBLE NOT NULL
--> [1, 0.5, 0.14285714285714]
--> [2, 0.83333333333333, 0.28571428571429]
--> [3, 0.83333333333333, 0.42857142857143]
--> [4, 0.0, 0.57142857142857]
--> [5, 0.16666666666667, 0.71428571428571]
--> [6, 0.16666666666667, 0.85714285714286]
--> [7, 0.5, 1.0]
SELECT id, NTILE(3) OVER (ORDER BY id) FROM a;
--: id INT NOT NULL | EXPR$1 BIGINT NOT NULL
--> [1, 1]
--> [2, 1]
--> [3, 1]
--> [4, 2]
--> [5, 2]
--> [6, 3]
--> [7, 3]
SELECT id, LAG(x) OVER (ORDER BY id), LEAD(x) OVER (ORDER BY id) FROM a;
--: id INT NOT NULL | EXPR$1 INT | EXPR$2 INT
--> [1, null, 20]
--> [2, 10, 20]
--> [3, 20, null]
--> [4, 20, 7]
--> [5, null, 7]
--> [6, 7, 10]
--> [7, 7, null]
SELECT id, LEAD(x, 2) OVER (ORDER BY id) FROM a;
--: id INT NOT NULL | EXPR$1 INT
--> [1, 20]
--> [2, null]
--> [3, 7]
--> [4, 7]
--> [5, 10]
--> [6, null]
--> [7, null]
SELECT id, LAG(id, 1, -1) OVER (PARTITION BY k ORDER BY id) FROM a;
--: id INT NOT NULL | EXPR$1 INT NOT NULL
--> [1, -1]
--> [2, 1]
--> [3, -1]
--> [4, 3]
--> [5, -1]
--> [6, -1]
--> [7, 2]
SELECT id, SUM(x) OVER (PARTITION BY k), COUNT(*) OVER (), MAX(d) OVER (PARTITION BY x) FROM a;
--: id INT NOT NULL | EXPR$1 INT | EXPR$2 BIGINT NOT NULL | EXPR$3 DECIMAL(5, 2)
--> [1, 40, 7, 1.5]
--> [2, 40, 7, 2.25]
--> [3, 20, 7, 2.25]
--> [4, 20, 7, 0.1]
--> [5, 7, 7, 100.0]
--> [6, 7, 7, 100.0]
--> [7, 40, 7, 1.5]
SELECT id, SUM(id) OVER (ORDER BY x), AVG(d) OVER (ORDER BY id) FROM a;
--: id INT NOT NULL | EXPR$1 INT NOT NULL | EXPR$2 DECIMAL(38, 6)
--> [1, 23, 1.5]
--> [2, 28, 1.875]
--> [3, 28, 1.875]
--> [4, 4, 1.283333]
--> [5, 15, 25.9625]
--> [6, 15, 20.02]
--> [7, 23, 16.933333]
SELECT id, SUM(x) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM a;
--: id INT NOT NULL | EXPR$1 INT
--> [1, 30]
--> [2, 50]
--> [3, 40]
--> [4, 27]
--> [5, 14]
--> [6, 24]
--> [7, 17]
SELECT id, MIN(x) OVER (ORDER BY id ROWS 2 PRECEDING), COUNT(x) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) FROM a;
--: id INT NOT NULL | EXPR$1 INT | EXPR$2 BIGINT NOT NULL
--> [1, 10, 1]
--> [2, 10, 2]
--> [3, 10, 3]
--> [4, 20, 3]
--> [5, 7, 4]
--> [6, 7, 5]
--> [7, 7, 6]
SELECT id, SUM(id) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM a;
--: id INT NOT NULL | EXPR$1 INT NOT NULL
--> [1, 28]
--> [2, 27]
--> [3, 25]
--> [4, 22]
--> [5, 18]
--> [6, 13]
--> [7, 7]
SELECT id, SUM(id) OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) FROM a;
--: id INT NOT NULL | EXPR$1 INT
--> [1, null]
--> [2, null]
--> [3, 1]
--> [4, 3]
--> [5, 5]
--> [6, 7]
--> [7, 9]
SELECT id, COUNT(*) OVER (ORDER BY x RANGE BETWEEN 3 PRECEDING AND CURRENT ROW) FROM a WHERE x > 0;
--: id INT NOT NULL | EXPR$1 BIGINT NOT NULL
--> [1, 4]
--> [2, 2]
--> [3, 2]
--> [5, 2]
--> [6, 2]
--> [7, 4]
SELECT id, AVG(x) OVER (PARTITION BY k ORDER BY id) FROM a;
--: id INT NOT NULL | EXPR$1 INT
--> [1, 10]
--> [2, 15]
--> [3, 20]
--> [4, 20]
--> [5, 7]
--> [6, 7]
--> [7, 13]
SELECT id, FIRST_VALUE(x) OVER w, LAST_VALUE(x) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY id);
--: id INT NOT NULL | EXPR$1 INT | EXPR$2 INT
--> [1, 10, 10]
--> [2, 10, 20]
--> [3, 20, 20]
--> [4, 20, 20]
--> [5, 7, 7]
--> [6, 7, 7]
--> [7, 10, 10]
SELECT id, SUM(id) OVER (w ORDER BY id) FROM a WINDOW w AS (PARTITION BY k);
--: id INT NOT NULL | EXPR$1 INT NOT NULL
--> [1, 1]
--> [2, 3]
--> [3, 3]
--> [4, 7]
--> [5, 5]
--> [6, 6]
--> [7, 10]
SELECT k, SUM(id), RANK() OVER (ORDER BY SUM(id) DESC), SUM(SUM(id)) OVER () FROM a GROUP BY k;
--: k STRING | EXPR$1 INT NOT NULL | EXPR$2 BIGINT NOT NULL | EXPR$3 INT NOT NULL
--> ["p", 10, 1, 28]
--> ["qq", 7, 2, 28]
--> ["r", 6, 3, 28]
--> [null, 5, 4, 28]
SELECT id, id * 100 / SUM(id) OVER (PARTITION BY MOD(id, 2)) AS share FROM a;
--: id INT NOT NULL | share INT NOT NULL
--> [1, 6]
--> [2, 16]
--> [3, 18]
--> [4, 33]
--> [5, 31]
--> [6, 50]
--> [7, 43]
SELECT id, k FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id DESC) AS r FROM a) WHERE r = 1;
--: id INT NOT NULL | k STRING
--> [4, "qq"]
--> [5, null]
--> [6, "r"]
--> [7, "p"]
SELECT id, r FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY x DESC, id) AS r FROM a) WHERE r <= 2;
--: id INT NOT NULL | r BIGINT NOT NULL
--> [1, 2]
--> [2, 1]
--> [3, 1]
--> [4, 2]
--> [5, 1]
--> [6, 1]
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) AS r FROM a) WHERE r = 2;
--: id INT NOT NULL
--> [2]
--> [4]
SELECT id, r FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY d, id) AS r FROM a) WHERE r BETWEEN 2 AND 4 AND x > 7;
--: id INT NOT NULL | r BIGINT NOT NULL
--> [1, 4]
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) AS r FROM a) WHERE 2 > r AND k <> 'r' AND id > 1;
--: id INT NOT NULL
--> [3]
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) AS r FROM a) WHERE r > 1;
--: id INT NOT NULL
--> [2]
--> [4]
--> [7]
SELECT id, n FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) AS r, COUNT(*) OVER (PARTITION BY k) AS n FROM a) WHERE r = 1;
--: id INT NOT NULL | n BIGINT NOT NULL
--> [1, 3]
--> [3, 2]
--> [5, 1]
--> [6, 1]
SELECT id FROM (SELECT id, RANK() OVER (ORDER BY x DESC) AS r FROM a) WHERE r <= 3;
--: id INT NOT NULL
--> [1]
--> [2]
--> [3]
--> [7]
SELECT id FROM (SELECT id, SUM(x) OVER (PARTITION BY k) AS unused FROM a) WHERE id < 3;
--: id INT NOT NULL
--> [1]
--> [2]
SELECT id FROM a WHERE ROW_NUMBER() OVER (ORDER BY id) = 1;
--! Windowed aggregate expression is illegal in WHERE clause
SELECT ROW_NUMBER() FROM a;
--! OVER clause is necessary for window functions
SELECT SUM(id) OVER w FROM a;
--! Window 'w' not found
