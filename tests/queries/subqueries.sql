-- Flink 1.16 cannot correlate a subquery with a view, so these hide the views with tables of the same rows.
CREATE TEMPORARY TABLE a (id INT,
  k AS ARRAY['p', 'p', 'qq', 'qq', CAST(NULL AS STRING), 'r', 'p'][id],
  x AS ARRAY[10, 20, 20, CAST(NULL AS INT), 7, 7, 10][id]
) WITH ('connector' = 'datagen', 'number-of-rows' = '7',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '7');
CREATE TEMPORARY TABLE b (i INT,
  n AS ARRAY[1, 2, 2, 3, 8, 9][i],
  k AS ARRAY['p', 'p', 'p', 'qq', 's', CAST(NULL AS STRING)][i],
  y AS ARRAY[10, 11, 11, CAST(NULL AS BIGINT), 7, 20][i]
) WITH ('connector' = 'datagen', 'number-of-rows' = '6',
  'fields.i.kind' = 'sequence', 'fields.i.start' = '1', 'fields.i.end' = '6');
CREATE TEMPORARY TABLE c (j INT,
  k AS ARRAY['p', 'r', 's'][j],
  label AS ARRAY['pear', 'rye', 'sage'][j]
) WITH ('connector' = 'datagen', 'number-of-rows' = '3',
  'fields.j.kind' = 'sequence', 'fields.j.start' = '1', 'fields.j.end' = '3');
SELECT id FROM a WHERE id IN (SELECT n FROM b);
--: id INT
--> [1]
--> [2]
--> [3]
SELECT id FROM a WHERE x IN (SELECT y FROM b);
--: id INT
--> [1]
--> [2]
--> [3]
--> [5]
--> [6]
--> [7]
SELECT id FROM a WHERE x NOT IN (SELECT y FROM b);
--: id INT
SELECT id FROM a WHERE x NOT IN (SELECT y FROM b WHERE n < 3);
--: id INT
--> [2]
--> [3]
--> [5]
--> [6]
SELECT id FROM a WHERE x NOT IN (SELECT y FROM b WHERE n > 100);
--: id INT
--> [1]
--> [2]
--> [3]
--> [4]
--> [5]
--> [6]
--> [7]
SELECT id FROM a WHERE x NOT IN (SELECT y FROM b WHERE b.k = a.k);
--: id INT
--> [2]
--> [5]
--> [6]
SELECT id FROM a WHERE (k, x) IN (SELECT k, y FROM b);
--: id INT
--> [1]
--> [7]
SELECT id FROM a WHERE (k, id) NOT IN (SELECT k, n FROM b);
--: id INT
--> [4]
--> [5]
--> [6]
--> [7]
SELECT id FROM a WHERE id IN (SELECT n FROM b WHERE b.k = a.k) AND x > 10;
--: id INT
--> [2]
--> [3]
SELECT id FROM a WHERE id = 7 OR id IN (SELECT n FROM b);
--: id INT
--> [1]
--> [2]
--> [3]
--> [7]
SELECT id, id IN (SELECT n FROM b) AS listed FROM a;
--: id INT | listed BOOLEAN
--> [1, true]
--> [2, true]
--> [3, true]
--> [4, false]
--> [5, false]
--> [6, false]
--> [7, false]
SELECT id FROM a WHERE EXISTS (SELECT * FROM b WHERE b.k = a.k AND b.y > a.x);
--: id INT
--> [1]
--> [7]
SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k);
--: id INT
--> [5]
--> [6]
SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND a.id > 2);
--: id INT
--> [1]
--> [2]
--> [5]
--> [6]
SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE n > 8) AND id < 3;
--: id INT
--> [1]
--> [2]
SELECT id FROM a WHERE EXISTS (SELECT k FROM b WHERE b.k = a.k GROUP BY k HAVING COUNT(*) > 1);
--: id INT
--> [1]
--> [2]
--> [7]
SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.n = a.id AND b.k IN (SELECT k FROM c));
--: id INT
--> [1]
--> [2]
SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b JOIN c ON b.k = c.k WHERE b.y = a.x);
--: id INT
--> [1]
--> [5]
--> [6]
--> [7]
SELECT id FROM a WHERE x > (SELECT AVG(x) FROM a);
--: id INT
--> [2]
--> [3]
SELECT id, x - (SELECT MIN(y) FROM b) AS above FROM a;
--: id INT | above BIGINT
--> [1, 3]
--> [2, 13]
--> [3, 13]
--> [4, null]
--> [5, 0]
--> [6, 0]
--> [7, 3]
SELECT id FROM a WHERE (SELECT COUNT(*) FROM b WHERE b.n = a.id) = 0;
--: id INT
--> [4]
--> [5]
--> [6]
--> [7]
SELECT id FROM a o WHERE id = (SELECT MAX(id) FROM a i WHERE i.k = o.k);
--: id INT
--> [4]
--> [6]
--> [7]
SELECT id, (SELECT MAX(n) FROM b WHERE b.n < a.id) AS m FROM a;
--: id INT | m INT
--> [1, null]
--> [2, 1]
--> [3, 2]
--> [4, 3]
--> [5, 3]
--> [6, 3]
--> [7, 3]
SELECT id, (SELECT label FROM c WHERE k = 'none') AS label FROM a WHERE id = 1;
--: id INT | label VARCHAR(4)
--> [1, null]
SELECT id FROM a WHERE id = (SELECT n FROM b ORDER BY n LIMIT 1);
--: id INT
--> [1]
SELECT k FROM a GROUP BY k HAVING SUM(x) > (SELECT MAX(y) FROM b);
--: k STRING
--> ["p"]
SELECT k, COUNT(*) FROM a GROUP BY k HAVING k IN (SELECT k FROM c);
--: k STRING | EXPR$1 BIGINT NOT NULL
--> ["p", 3]
--> ["r", 1]
SELECT id FROM a WHERE x > ALL (SELECT y FROM b WHERE n < 3);
--: id INT
--> [2]
--> [3]
SELECT id FROM a WHERE x >= ALL (SELECT y FROM b);
--: id INT
SELECT id FROM a WHERE x < SOME (SELECT y FROM b);
--: id INT
--> [1]
--> [5]
--> [6]
--> [7]
SELECT id FROM a WHERE x = ANY (SELECT y FROM b WHERE n > 3);
--: id INT
--> [2]
--> [3]
--> [5]
--> [6]
SELECT id FROM a WHERE x > ALL (SELECT y FROM b WHERE n > 100);
--: id INT
--> [1]
--> [2]
--> [3]
--> [4]
--> [5]
--> [6]
--> [7]
WITH s AS (SELECT k, SUM(x) AS total FROM a GROUP BY k) SELECT k FROM s WHERE total = (SELECT MAX(total) FROM s);
--: k STRING
--> ["p"]
WITH s (u) AS (SELECT id FROM a), t AS (SELECT u * 2 AS v FROM s) SELECT u FROM s JOIN t ON u = v;
--: u INT
--> [2]
--> [4]
--> [6]
WITH c AS (SELECT label AS k FROM c) SELECT k FROM c;
--: k VARCHAR(4)
--> ["pear"]
--> ["rye"]
--> ["sage"]
SELECT * FROM (WITH s AS (SELECT n FROM b) SELECT MAX(n) AS m FROM s) t;
--: m INT
--> [9]
SELECT v FROM (SELECT 100 / (id - 1) AS v, id FROM a) WHERE id > 1 AND v > 20;
--: v INT
--> [100]
--> [25]
--> [33]
--> [50]
SELECT t.r.f FROM (SELECT CAST(ROW(id, k) AS ROW<f INT, g STRING>) AS r FROM a) t WHERE t.r.g = 'p';
--: f INT
--> [1]
--> [2]
--> [7]
SELECT id, m FROM a, LATERAL (SELECT n AS m FROM b WHERE b.k = a.k AND n > 1) t;
--: id INT | m INT
--> [1, 2]
--> [1, 2]
--> [2, 2]
--> [2, 2]
--> [3, 3]
--> [4, 3]
--> [7, 2]
--> [7, 2]
SELECT id, (SELECT n FROM b) AS n FROM a;
--! SingleValueAggFunction received more than one element.
SELECT id FROM a WHERE id IN (SELECT n, y FROM b);
--! Values passed to IN operator must have compatible types
SELECT id FROM a, (SELECT n FROM b WHERE n = a.id) t;
--! Table 'a' not found
