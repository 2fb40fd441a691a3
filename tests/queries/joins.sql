SELECT a.id, b.n FROM a JOIN b ON a.k = b.k;
--: id INT NOT NULL | n INT NOT NULL
--> [1, 1]
--> [1, 2]
--> [1, 2]
--> [2, 1]
--> [2, 2]
--> [2, 2]
--> [3, 3]
--> [4, 3]
--> [7, 1]
--> [7, 2]
--> [7, 2]
SELECT a.id, b.n, y FROM a LEFT JOIN b ON a.k = b.k;
--: id INT NOT NULL | n INT | y BIGINT
--> [1, 1, 10]
--> [1, 2, 11]
--> [1, 2, 11]
--> [2, 1, 10]
--> [2, 2, 11]
--> [2, 2, 11]
--> [3, 3, null]
--> [4, 3, null]
--> [5, null, null]
--> [6, null, null]
--> [7, 1, 10]
--> [7, 2, 11]
--> [7, 2, 11]
SELECT a.id, b.n FROM a RIGHT OUTER JOIN b ON a.id = b.n;
--: id INT | n INT NOT NULL
--> [1, 1]
--> [2, 2]
--> [2, 2]
--> [3, 3]
--> [null, 8]
--> [null, 9]
SELECT a.id, b.n FROM a FULL JOIN b ON a.x = b.y;
--: id INT | n INT
--> [1, 1]
--> [2, 9]
--> [3, 9]
--> [4, null]
--> [5, 8]
--> [6, 8]
--> [7, 1]
--> [null, 2]
--> [null, 2]
--> [null, 3]
SELECT id, n FROM a LEFT JOIN b ON a.k = b.k AND a.id > 1 AND b.n > 1;
--: id INT NOT NULL | n INT
--> [1, null]
--> [2, 2]
--> [2, 2]
--> [3, 3]
--> [4, 3]
--> [5, null]
--> [6, null]
--> [7, 2]
--> [7, 2]
SELECT id, n FROM a RIGHT JOIN b ON a.k = b.k AND a.id > 1 AND b.n > 1;
--: id INT | n INT NOT NULL
--> [2, 2]
--> [2, 2]
--> [3, 3]
--> [4, 3]
--> [7, 2]
--> [7, 2]
--> [null, 1]
--> [null, 8]
--> [null, 9]
SELECT id, n FROM a FULL JOIN b ON a.k = b.k AND a.id > 2 AND b.n < 3;
--: id INT | n INT
--> [1, null]
--> [2, null]
--> [3, null]
--> [4, null]
--> [5, null]
--> [6, null]
--> [7, 1]
--> [7, 2]
--> [7, 2]
--> [null, 3]
--> [null, 8]
--> [null, 9]
SELECT id, n FROM a LEFT JOIN b ON a.k = b.k WHERE b.n > 1;
--: id INT NOT NULL | n INT
--> [1, 2]
--> [1, 2]
--> [2, 2]
--> [2, 2]
--> [3, 3]
--> [4, 3]
--> [7, 2]
--> [7, 2]
SELECT id FROM a LEFT JOIN b ON a.k = b.k WHERE b.n IS NULL;
--: id INT NOT NULL
--> [5]
--> [6]
SELECT id, n FROM a FULL JOIN b ON a.id = b.n WHERE a.x >= 10;
--: id INT | n INT
--> [1, 1]
--> [2, 2]
--> [2, 2]
--> [3, 3]
--> [7, null]
SELECT id, n FROM a FULL JOIN b ON a.id = b.n WHERE COALESCE(y, 0) < 8;
--: id INT | n INT
--> [3, 3]
--> [4, null]
--> [5, null]
--> [6, null]
--> [7, null]
--> [null, 8]
SELECT id, n FROM a, b WHERE a.x = b.y AND n < 9;
--: id INT NOT NULL | n INT NOT NULL
--> [1, 1]
--> [5, 8]
--> [6, 8]
--> [7, 1]
SELECT id, n, label FROM a, b, c WHERE a.k = c.k AND b.k = c.k AND id < 3;
--: id INT NOT NULL | n INT NOT NULL | label VARCHAR(4) NOT NULL
--> [1, 1, "pear"]
--> [1, 2, "pear"]
--> [1, 2, "pear"]
--> [2, 1, "pear"]
--> [2, 2, "pear"]
--> [2, 2, "pear"]
SELECT id, label FROM a CROSS JOIN c WHERE id < 3;
--: id INT NOT NULL | label VARCHAR(4) NOT NULL
--> [1, "pear"]
--> [1, "rye"]
--> [1, "sage"]
--> [2, "pear"]
--> [2, "rye"]
--> [2, "sage"]
SELECT id, n FROM a JOIN b ON a.id + 1 = b.n * 2;
--: id INT NOT NULL | n INT NOT NULL
--> [1, 1]
--> [3, 2]
--> [3, 2]
--> [5, 3]
SELECT id, n FROM a JOIN b ON a.x < b.y AND a.id > b.n;
--: id INT NOT NULL | n INT NOT NULL
--> [5, 1]
--> [5, 2]
--> [5, 2]
--> [6, 1]
--> [6, 2]
--> [6, 2]
--> [7, 2]
--> [7, 2]
SELECT id, n FROM a LEFT JOIN b ON a.id = b.n OR a.x = b.y;
--: id INT NOT NULL | n INT
--> [1, 1]
--> [2, 2]
--> [2, 2]
--> [2, 9]
--> [3, 3]
--> [3, 9]
--> [4, null]
--> [5, 8]
--> [6, 8]
--> [7, 1]
SELECT id, n FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k WHERE id > 3;
--: id INT NOT NULL | n INT NOT NULL
--> [4, 3]
--> [5, 9]
--> [7, 1]
--> [7, 2]
--> [7, 2]
SELECT id, n FROM a JOIN b ON UPPER(a.k) = UPPER(b.k) AND a.x <> b.y;
--: id INT NOT NULL | n INT NOT NULL
--> [1, 2]
--> [1, 2]
--> [2, 1]
--> [2, 2]
--> [2, 2]
--> [7, 2]
--> [7, 2]
SELECT * FROM a JOIN c USING (k);
--: k STRING NOT NULL | id INT NOT NULL | x INT | d DECIMAL(5, 2) | label VARCHAR(4) NOT NULL
--> ["p", 1, 10, 1.5, "pear"]
--> ["p", 2, 20, 2.25, "pear"]
--> ["p", 7, 10, 1.5, "pear"]
--> ["r", 6, 7, -3.75, "rye"]
SELECT k, id, label FROM a LEFT JOIN c USING (k);
--: k STRING | id INT NOT NULL | label VARCHAR(4)
--> ["p", 1, "pear"]
--> ["p", 2, "pear"]
--> ["p", 7, "pear"]
--> ["qq", 3, null]
--> ["qq", 4, null]
--> ["r", 6, "rye"]
--> [null, 5, null]
SELECT k, id, label FROM a FULL JOIN c USING (k);
--: k STRING | id INT | label VARCHAR(4)
--> ["p", 1, "pear"]
--> ["p", 2, "pear"]
--> ["p", 7, "pear"]
--> ["qq", 3, null]
--> ["qq", 4, null]
--> ["r", 6, "rye"]
--> ["s", null, "sage"]
--> [null, 5, null]
SELECT * FROM b NATURAL JOIN c;
--: k STRING NOT NULL | n INT NOT NULL | y BIGINT | label VARCHAR(4) NOT NULL
--> ["p", 1, 10, "pear"]
--> ["p", 2, 11, "pear"]
--> ["p", 2, 11, "pear"]
--> ["s", 8, 7, "sage"]
SELECT * FROM b JOIN c ON b.k = c.k;
--: n INT NOT NULL | k STRING | y BIGINT | k0 CHAR(1) NOT NULL | label VARCHAR(4) NOT NULL
--> [1, "p", 10, "p", "pear"]
--> [2, "p", 11, "p", "pear"]
--> [2, "p", 11, "p", "pear"]
--> [8, "s", 7, "s", "sage"]
SELECT c.*, a.id FROM a JOIN c ON a.k = c.k;
--: k CHAR(1) NOT NULL | label VARCHAR(4) NOT NULL | id INT NOT NULL
--> ["p", "pear", 1]
--> ["p", "pear", 2]
--> ["p", "pear", 7]
--> ["r", "rye", 6]
SELECT l.id, r.id AS other FROM a l JOIN a r ON l.x = r.x AND l.id < r.id;
--: id INT NOT NULL | other INT NOT NULL
--> [1, 7]
--> [2, 3]
--> [5, 6]
SELECT id, n, label FROM a LEFT JOIN b ON a.id = b.n LEFT JOIN c ON b.k = c.k;
--: id INT NOT NULL | n INT | label VARCHAR(4)
--> [1, 1, "pear"]
--> [2, 2, "pear"]
--> [2, 2, "pear"]
--> [3, 3, null]
--> [4, null, null]
--> [5, null, null]
--> [6, null, null]
--> [7, null, null]
SELECT id, tag FROM a LEFT JOIN (SELECT k, 'hit' AS tag FROM c) t ON a.k = t.k;
--: id INT NOT NULL | tag CHAR(3)
--> [1, "hit"]
--> [2, "hit"]
--> [3, null]
--> [4, null]
--> [5, null]
--> [6, "hit"]
--> [7, "hit"]
SELECT id, total FROM a JOIN (SELECT k, SUM(y) AS total FROM b GROUP BY k) s ON a.k = s.k WHERE total > 0;
--: id INT NOT NULL | total BIGINT
--> [1, 32]
--> [2, 32]
--> [7, 32]
SELECT id, n FROM a LEFT JOIN b ON FALSE WHERE id < 3;
--: id INT NOT NULL | n INT
--> [1, null]
--> [2, null]
SELECT /*+ BROADCAST(c) */ id, label FROM a JOIN c ON a.k = c.k;
--: id INT NOT NULL | label VARCHAR(4) NOT NULL
--> [1, "pear"]
--> [2, "pear"]
--> [6, "rye"]
--> [7, "pear"]
SELECT default_catalog.default_database.a.id, default_database.c.label FROM a JOIN c ON a.k = c.k;
--: id INT NOT NULL | label VARCHAR(4) NOT NULL
--> [1, "pear"]
--> [2, "pear"]
--> [6, "rye"]
--> [7, "pear"]
SELECT t.u, t.v FROM c AS t (u, v) WHERE u > 'p';
--: u CHAR(1) NOT NULL | v VARCHAR(4) NOT NULL
--> ["r", "rye"]
--> ["s", "sage"]
SELECT COUNT(*) FROM a, b;
--: EXPR$0 BIGINT NOT NULL
--> [42]
SELECT id, item FROM (SELECT id, ARRAY[x, id] AS items FROM a WHERE id < 4) CROSS JOIN UNNEST(items) AS t (item);
--: id INT NOT NULL | item INT
--> [1, 10]
--> [1, 1]
--> [2, 20]
--> [2, 2]
--> [3, 20]
--> [3, 3]
SELECT id, f, g FROM (SELECT id, MAP['x', x, 'i', id] AS m FROM a WHERE id < 3), UNNEST(m) AS t (f, g);
--: id INT NOT NULL | f CHAR(1) NOT NULL | g INT
--> [1, "i", 1]
--> [1, "x", 10]
--> [2, "i", 2]
--> [2, "x", 20]
SELECT id, f, g FROM (SELECT id, ARRAY[ROW(id, k), ROW(x, k)] AS r FROM a WHERE id < 3), UNNEST(r) AS t (f, g);
--: id INT NOT NULL | f INT | g STRING
--> [1, 1, "p"]
--> [1, 10, "p"]
--> [2, 2, "p"]
--> [2, 20, "p"]
SELECT k, v FROM (SELECT k, COLLECT(x) AS m FROM a GROUP BY k), UNNEST(m) AS t (v);
--: k STRING | v INT
--> ["p", 10]
--> ["p", 10]
--> ["p", 20]
--> ["qq", 20]
--> ["r", 7]
--> [null, 7]
SELECT k FROM a JOIN b ON a.k = b.k;
--! Column 'k' is ambiguous
SELECT id FROM a JOIN a ON TRUE;
--! Duplicate relation name 'a' in FROM clause
SELECT id FROM a JOIN b USING (x);
--! Column 'x' not found in any table
SELECT id FROM a JOIN b ON a.id;
--! ON clause must be a condition
SELECT * FROM c AS t (u);
--! List of column aliases must have same degree as table; table has 2 columns ('k', 'label'), whereas alias list
