SELECT k, COUNT(*), COUNT(x), SUM(x), MIN(x), MAX(x), AVG(x) FROM a GROUP BY k;
--: k STRING | EXPR$1 BIGINT NOT NULL | EXPR$2 BIGINT NOT NULL | EXPR$3 INT | EXPR$4 INT | EXPR$5 INT | EXPR$6 INT
--> ["p", 3, 3, 40, 10, 20, 13]
--> ["qq", 2, 1, 20, 20, 20, 20]
--> ["r", 1, 1, 7, 7, 7, 7]
--> [null, 1, 1, 7, 7, 7, 7]
SELECT k, SUM(d), AVG(d), MIN(d), SUM(id), AVG(id), MAX(id) FROM a GROUP BY k;
--: k STRING | EXPR$1 DECIMAL(38, 2) | EXPR$2 DECIMAL(38, 6) | EXPR$3 DECIMAL(5, 2) | EXPR$4 INT NOT NULL | EXPR$5 INT NOT NULL | EXPR$6 INT NOT NULL
--> ["p", 5.25, 1.75, 1.5, 10, 3, 7]
--> ["qq", 0.1, 0.1, 0.1, 7, 3, 4]
--> ["r", -3.75, -3.75, -3.75, 6, 6, 6]
--> [null, 100.0, 100.0, 100.0, 5, 5, 5]
SELECT COUNT(*), SUM(id), AVG(d), MIN(k), COUNT(1) FROM a WHERE id > 100;
--: EXPR$0 BIGINT NOT NULL | EXPR$1 INT | EXPR$2 DECIMAL(38, 6) | EXPR$3 STRING | EXPR$4 BIGINT NOT NULL
--> [0, null, null, null, 0]
SELECT k, COUNT(*) FROM a WHERE id > 100 GROUP BY k;
--: k STRING | EXPR$1 BIGINT NOT NULL
SELECT COUNT(DISTINCT x), SUM(DISTINCT x), AVG(DISTINCT x), COUNT(DISTINCT k) FROM a;
--: EXPR$0 BIGINT NOT NULL | EXPR$1 INT | EXPR$2 INT | EXPR$3 BIGINT NOT NULL
--> [3, 37, 12, 3]
SELECT k, COUNT(*) FILTER (WHERE x > 7), SUM(id) FILTER (WHERE d > 1), COUNT(DISTINCT x) FILTER (WHERE id > 1) FROM a GROUP BY k;
--: k STRING | EXPR$1 BIGINT NOT NULL | EXPR$2 INT | EXPR$3 BIGINT NOT NULL
--> ["p", 3, 10, 2]
--> ["qq", 1, null, 1]
--> ["r", 0, null, 1]
--> [null, 0, 5, 1]
SELECT SUM(CAST(x + 100 AS TINYINT)), AVG(CAST(x + 100 AS TINYINT)), SUM(x * 100000000), AVG(-x) FROM a;
--: EXPR$0 TINYINT | EXPR$1 TINYINT | EXPR$2 INT | EXPR$3 INT
--> [-94, 112, -1189934592, -12]
SELECT SUM(CAST(d AS DOUBLE)), AVG(CAST(d AS DOUBLE)), SUM(CAST(x AS FLOAT)), AVG(CAST(x AS BIGINT)) FROM a;
--: EXPR$0 DOUBLE | EXPR$1 DOUBLE | EXPR$2 FLOAT | EXPR$3 BIGINT
--> [101.6, 16.933333333333, 74.0, 12]
SELECT VAR_POP(x), VAR_SAMP(x), STDDEV_POP(x), STDDEV_SAMP(x), VARIANCE(x), STDDEV(x) FROM a;
--: EXPR$0 INT | EXPR$1 INT | EXPR$2 INT | EXPR$3 INT | EXPR$4 INT | EXPR$5 INT
--> [31, 37, 5, 6, 37, 6]
SELECT k, VAR_POP(CAST(x AS DOUBLE)), STDDEV_SAMP(CAST(x + id AS DOUBLE)) FROM a GROUP BY k;
--: k STRING | EXPR$1 DOUBLE | EXPR$2 DOUBLE
--> ["p", 22.222222222222, 5.5075705472861]
--> ["qq", 0.0, null]
--> ["r", 0.0, null]
--> [null, 0.0, null]
SELECT VAR_POP(d), VAR_SAMP(d), STDDEV_POP(d), STDDEV_SAMP(d) FROM a;
--: EXPR$0 DECIMAL(38, 6) | EXPR$1 DECIMAL(38, 6) | EXPR$2 DECIMAL(38, 6) | EXPR$3 DECIMAL(38, 6)
--> [1383.868056, 1660.641667, 37.200377, 40.750971]
SELECT x, LISTAGG(k), LISTAGG(k, '; ') FROM a WHERE x = 10 OR x = 7 GROUP BY x;
--: x INT | EXPR$1 STRING | EXPR$2 STRING
--> [10, "p,p", "p; p"]
--> [7, "r", "r"]
SELECT k, COLLECT(x) FROM a GROUP BY k;
--: k STRING | EXPR$1 MULTISET<INT> NOT NULL
--> ["p", {"10": 2, "20": 1}]
--> ["qq", {"20": 1}]
--> ["r", {"7": 1}]
--> [null, {"7": 1}]
SELECT id, FIRST_VALUE(x), LAST_VALUE(k) FROM a GROUP BY id;
--: id INT NOT NULL | EXPR$1 INT | EXPR$2 STRING
--> [1, 10, "p"]
--> [2, 20, "p"]
--> [3, 20, "qq"]
--> [4, null, "qq"]
--> [5, 7, null]
--> [6, 7, "r"]
--> [7, 10, "p"]
SELECT CAST(JSON_OBJECTAGG(KEY k VALUE label) AS STRING) FROM c;
--: EXPR$0 STRING NOT NULL
--> ["{\"p\":\"pear\",\"r\":\"rye\",\"s\":\"sage\"}"]
SELECT CAST(JSON_ARRAYAGG(x) AS STRING) FROM a WHERE id IN (3, 4);
--: EXPR$0 STRING NOT NULL
--> ["[20]"]
SELECT CAST(JSON_ARRAYAGG(x NULL ON NULL) AS STRING) FROM a WHERE id = 4;
--: EXPR$0 STRING NOT NULL
--> ["[null]"]
SELECT MOD(id, 2), MOD(id, 2) + 1, COUNT(*) FROM a GROUP BY MOD(a.id, 2);
--: EXPR$0 INT NOT NULL | EXPR$1 INT NOT NULL | EXPR$2 BIGINT NOT NULL
--> [0, 1, 3]
--> [1, 2, 4]
SELECT UPPER(k), x + 1, SUM(id) * 2 + COUNT(*) FROM a GROUP BY k, x;
--: EXPR$0 STRING | EXPR$1 INT | EXPR$2 BIGINT NOT NULL
--> ["P", 11, 18]
--> ["P", 21, 5]
--> ["QQ", 21, 7]
--> ["QQ", null, 9]
--> ["R", 8, 13]
--> [null, 8, 11]
SELECT CASE WHEN x > 9 THEN 'big' ELSE 'small' END AS size, COUNT(*) FROM a GROUP BY CASE WHEN x > 9 THEN 'big' ELSE 'small' END;
--: size VARCHAR(5) NOT NULL | EXPR$1 BIGINT NOT NULL
--> ["big", 4]
--> ["small", 3]
SELECT k FROM a GROUP BY k HAVING COUNT(*) > 1 AND k <> 'p';
--: k STRING
--> ["qq"]
SELECT k, SUM(x) AS s FROM a GROUP BY k HAVING SUM(x) > 10 OR MAX(d) < 0;
--: k STRING | s INT
--> ["p", 40]
--> ["qq", 20]
--> ["r", 7]
SELECT COUNT(*) FROM a HAVING MIN(id) > 1;
--: EXPR$0 BIGINT NOT NULL
SELECT 1 AS unit FROM a HAVING COUNT(*) > 1;
--: unit INT NOT NULL
--> [1]
SELECT COUNT(*) FROM a GROUP BY ();
--: EXPR$0 BIGINT NOT NULL
--> [7]
SELECT 'all', COUNT(*) FROM a GROUP BY 1;
--: EXPR$0 CHAR(3) NOT NULL | EXPR$1 BIGINT NOT NULL
--> ["all", 7]
SELECT * FROM c GROUP BY label, k;
--: k CHAR(1) NOT NULL | label VARCHAR(4) NOT NULL
--> ["p", "pear"]
--> ["r", "rye"]
--> ["s", "sage"]
SELECT DISTINCT k, x FROM a;
--: k STRING | x INT
--> ["p", 10]
--> ["p", 20]
--> ["qq", 20]
--> ["qq", null]
--> ["r", 7]
--> [null, 7]
SELECT DISTINCT COUNT(*) FROM a GROUP BY k;
--: EXPR$0 BIGINT NOT NULL
--> [1]
--> [2]
--> [3]
SELECT n, COUNT(*) FROM (SELECT k, COUNT(*) AS n FROM a GROUP BY k) GROUP BY n;
--: n BIGINT NOT NULL | EXPR$1 BIGINT NOT NULL
--> [1, 2]
--> [2, 1]
--> [3, 1]
SELECT COUNT(*) FROM (SELECT MAX(x) FROM a);
--: EXPR$0 BIGINT NOT NULL
--> [1]
SELECT * FROM (SELECT k, SUM(x) AS s FROM a GROUP BY k) WHERE k > 'p' AND s > 7;
--: k STRING | s INT
--> ["qq", 20]
SELECT * FROM (SELECT COUNT(*) AS n FROM a) WHERE 1 = 0;
--: n BIGINT NOT NULL
SELECT k, x, COUNT(*) FROM a GROUP BY ROLLUP (k, x);
--: k STRING | x INT | EXPR$2 BIGINT NOT NULL
--> ["p", 10, 2]
--> ["p", 20, 1]
--> ["p", null, 3]
--> ["qq", 20, 1]
--> ["qq", null, 1]
--> ["qq", null, 2]
--> ["r", 7, 1]
--> ["r", null, 1]
--> [null, 7, 1]
--> [null, null, 1]
--> [null, null, 7]
SELECT k, x, SUM(id), GROUPING(k), GROUPING(k, x), GROUPING_ID(x, k) FROM a WHERE id < 5 GROUP BY CUBE (k, x);
--: k STRING | x INT | EXPR$2 INT NOT NULL | EXPR$3 BIGINT NOT NULL | EXPR$4 BIGINT NOT NULL | EXPR$5 BIGINT NOT NULL
--> ["p", 10, 1, 0, 0, 0]
--> ["p", 20, 2, 0, 0, 0]
--> ["p", null, 3, 0, 1, 2]
--> ["qq", 20, 3, 0, 0, 0]
--> ["qq", null, 4, 0, 0, 0]
--> ["qq", null, 7, 0, 1, 2]
--> [null, 10, 1, 1, 2, 1]
--> [null, 20, 5, 1, 2, 1]
--> [null, null, 10, 1, 3, 3]
--> [null, null, 4, 1, 2, 1]
SELECT k, label, COUNT(*) FROM c GROUP BY GROUPING SETS ((k), (label), ());
--: k CHAR(1) | label VARCHAR(4) | EXPR$2 BIGINT NOT NULL
--> ["p", null, 1]
--> ["r", null, 1]
--> ["s", null, 1]
--> [null, "pear", 1]
--> [null, "rye", 1]
--> [null, "sage", 1]
--> [null, null, 3]
SELECT COALESCE(k, 'all'), COUNT(DISTINCT label) FROM c GROUP BY ROLLUP (k);
--: EXPR$0 VARCHAR(3) NOT NULL | EXPR$1 BIGINT NOT NULL
--> ["all", 3]
--> ["p", 1]
--> ["r", 1]
--> ["s", 1]
SELECT k, x, MAX(id) FROM a GROUP BY k, ROLLUP (x) HAVING GROUPING(x) = 1;
--: k STRING | x INT | EXPR$2 INT NOT NULL
--> ["p", null, 7]
--> ["qq", null, 4]
--> ["r", null, 6]
--> [null, null, 5]
SELECT k, x, COUNT(k) FROM a GROUP BY GROUPING SETS ((k, x), k);
--: k STRING | x INT | EXPR$2 BIGINT NOT NULL
--> ["p", 10, 2]
--> ["p", 20, 1]
--> ["p", null, 3]
--> ["qq", 20, 1]
--> ["qq", null, 1]
--> ["qq", null, 2]
--> ["r", 7, 1]
--> ["r", null, 1]
--> [null, 7, 0]
--> [null, null, 0]
SELECT * FROM (SELECT k, COUNT(*) AS n FROM c GROUP BY ROLLUP (k)) WHERE k IS NULL;
--: k CHAR(1) | n BIGINT NOT NULL
--> [null, 3]
SELECT k, COUNT(*) FROM a WHERE id > 100 GROUP BY ROLLUP (k);
--: k STRING | EXPR$1 BIGINT NOT NULL
SELECT k, x FROM a GROUP BY k;
--! Expression 'x' is not being grouped
SELECT k, COUNT(*) FROM a GROUP BY 1;
--! Expression 'k' is not being grouped
SELECT UPPER(k) AS u FROM a GROUP BY u;
--! Column 'u' not found in any table
SELECT SUM(COUNT(*)) FROM a;
--! Aggregate expressions cannot be nested
SELECT id FROM a WHERE SUM(x) > 1;
--! Aggregate expression is illegal in WHERE clause
SELECT k, SUM(x) AS s FROM a GROUP BY k HAVING s > 1;
--! Column 's' not found in any table
SELECT SUM(k) FROM a;
--! Cannot apply 'SUM' to arguments of type 'SUM(<VARCHAR(2147483647)>)'. Supported form(s): 'SUM(<NUMERIC>)'
