SELECT k FROM a UNION SELECT k FROM b;
--: k STRING
--> ["p"]
--> ["qq"]
--> ["r"]
--> ["s"]
--> [null]
SELECT id, x FROM a WHERE id < 3 UNION ALL SELECT n, y FROM b WHERE n < 3;
--: id INT NOT NULL | x BIGINT
--> [1, 10]
--> [1, 10]
--> [2, 11]
--> [2, 11]
--> [2, 20]
SELECT d FROM a WHERE id < 3 UNION ALL SELECT n FROM b WHERE n > 3;
--: d DECIMAL(12, 2)
--> [1.5]
--> [2.25]
--> [8.0]
--> [9.0]
SELECT 'a' AS s UNION ALL SELECT 'bcd';
--: s VARCHAR(3) NOT NULL
--> ["a"]
--> ["bcd"]
SELECT k FROM a INTERSECT SELECT k FROM b;
--: k STRING
--> ["p"]
--> ["qq"]
--> [null]
SELECT k FROM a INTERSECT ALL SELECT k FROM b;
--: k STRING
--> ["p"]
--> ["p"]
--> ["p"]
--> ["qq"]
--> [null]
SELECT x FROM a EXCEPT SELECT y FROM b WHERE n < 9;
--: x BIGINT
--> [20]
SELECT k FROM a EXCEPT ALL SELECT k FROM b;
--: k STRING
--> ["qq"]
--> ["r"]
SELECT k FROM c UNION SELECT k FROM a INTERSECT SELECT k FROM b WHERE n = 3;
--: k STRING
--> ["p"]
--> ["qq"]
--> ["r"]
--> ["s"]
SELECT k FROM a EXCEPT SELECT k FROM c UNION ALL SELECT k FROM c;
--: k STRING
--> ["p"]
--> ["qq"]
--> ["r"]
--> ["s"]
--> [null]
SELECT k FROM c UNION ALL SELECT k FROM c UNION SELECT 'z' UNION ALL SELECT 'z';
--: k CHAR(1) NOT NULL
--> ["p"]
--> ["r"]
--> ["s"]
--> ["z"]
--> ["z"]
SELECT * FROM (SELECT id, 'a' AS side FROM a UNION ALL SELECT n, 'b' FROM b) WHERE side = 'b' AND id > 2;
--: id INT NOT NULL | side CHAR(1) NOT NULL
--> [3, "b"]
--> [8, "b"]
--> [9, "b"]
SELECT COUNT(*) FROM (SELECT id FROM a UNION ALL SELECT n FROM b);
--: EXPR$0 BIGINT NOT NULL
--> [13]
SELECT k FROM (SELECT k, x FROM a UNION SELECT k, x FROM a);
--: k STRING
--> ["p"]
--> ["p"]
--> ["qq"]
--> ["qq"]
--> ["r"]
--> [null]
SELECT * FROM ((SELECT id FROM a ORDER BY id LIMIT 2) UNION ALL (SELECT n FROM b ORDER BY n DESC LIMIT 1)) t;
--: id INT NOT NULL
--> [1]
--> [2]
--> [9]
SELECT id AS v FROM a UNION SELECT n FROM b ORDER BY v DESC LIMIT 3;
--: v INT NOT NULL
--> [9]
--> [8]
--> [7]
SELECT id, x FROM a ORDER BY x, id;
--: id INT NOT NULL | x INT
--> [4, null]
--> [5, 7]
--> [6, 7]
--> [1, 10]
--> [7, 10]
--> [2, 20]
--> [3, 20]
SELECT id, x FROM a ORDER BY x DESC, id DESC;
--: id INT NOT NULL | x INT
--> [3, 20]
--> [2, 20]
--> [7, 10]
--> [1, 10]
--> [6, 7]
--> [5, 7]
--> [4, null]
SELECT id FROM a ORDER BY k NULLS LAST, d DESC NULLS FIRST, id;
--: id INT NOT NULL
--> [2]
--> [1]
--> [7]
--> [3]
--> [4]
--> [6]
--> [5]
SELECT k, id FROM a ORDER BY 2 DESC LIMIT 3;
--: k STRING | id INT NOT NULL
--> ["p", 7]
--> ["r", 6]
--> [null, 5]
SELECT -id AS id FROM a ORDER BY id LIMIT 2;
--: id INT NOT NULL
--> [-7]
--> [-6]
SELECT id AS v FROM a ORDER BY MOD(v, 3), x + id;
--: v INT NOT NULL
--> [6]
--> [3]
--> [4]
--> [1]
--> [7]
--> [5]
--> [2]
SELECT id FROM a ORDER BY id LIMIT 2 OFFSET 3;
--: id INT NOT NULL
--> [4]
--> [5]
SELECT id FROM a ORDER BY id OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY;
--: id INT NOT NULL
--> [2]
--> [3]
SELECT id FROM a ORDER BY id DESC FETCH FIRST 1 ROW ONLY;
--: id INT NOT NULL
--> [7]
SELECT id FROM a ORDER BY id LIMIT 0;
--: id INT NOT NULL
SELECT k FROM a GROUP BY k ORDER BY SUM(id) DESC, k;
--: k STRING
--> ["p"]
--> ["qq"]
--> ["r"]
--> [null]
SELECT DISTINCT x FROM a ORDER BY a.x DESC;
--: x INT
--> [20]
--> [10]
--> [7]
--> [null]
SELECT id FROM (SELECT id, x FROM a ORDER BY id LIMIT 4) WHERE x > 10;
--: id INT NOT NULL
--> [2]
--> [3]
SELECT * FROM (VALUES (1, 'a'), (2.5, 'bc'), (1 + 2, UPPER('d')));
--: EXPR$0 DECIMAL(11, 1) NOT NULL | EXPR$1 VARCHAR(2) NOT NULL
--> [1.0, "a"]
--> [2.5, "bc"]
--> [3.0, "D"]
SELECT id, id + 1, k AS `a b`, 2 FROM a WHERE id = 1;
--: id INT NOT NULL | EXPR$1 INT NOT NULL | a b STRING | EXPR$3 INT NOT NULL
--> [1, 2, "p", 2]
SELECT id FROM a UNION SELECT n, y FROM b;
--! Column count mismatch in UNION
SELECT id FROM a UNION SELECT k FROM b;
--! Type mismatch in column 1 of UNION
SELECT DISTINCT k FROM a ORDER BY id;
--! Expression 'id' is not in the select clause
SELECT id FROM a ORDER BY 2;
--! Ordinal out of range
