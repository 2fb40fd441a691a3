-- Where DuckDB's own rules differ from Flink's.
SET 'execution.runtime-mode' = 'batch';

-- Sums wrap, or become NULL, and only the total has to fit.
SELECT SUM(n) AS n FROM (VALUES (9223372036854775807), (2)) AS t (n);
--> n
--> -9223372036854775807
CREATE VIEW big AS SELECT k, CAST(d AS DECIMAL(38, 0)) AS d FROM (VALUES
  (1, '99999999999999999999999999999999999999'), (1, '99999999999999999999999999999999999999'),
  (2, '-99999999999999999999999999999999999999'), (2, '-1'),
  (3, '-18446744073709551617'), (3, '18446744073709551615'), (3, '18446744073709551615')) AS t (k, d);
SELECT k, SUM(d) AS total, SUM(DISTINCT d) AS once FROM big GROUP BY k;
--> k,total,once
--> 1,,99999999999999999999999999999999999999
--> 2,,
--> 3,18446744073709551613,-2
SELECT SUM(d) AS total FROM big WHERE k < 3;
--> total
--> 99999999999999999999999999999999999998
SELECT DISTINCT k, SUM(d) OVER (PARTITION BY k) AS total, SUM(DISTINCT d) OVER (PARTITION BY k) AS once FROM big;
--> k,total,once
--> 1,,99999999999999999999999999999999999999
--> 2,,
--> 3,18446744073709551613,-2

-- As keys, the zeros differ and NaN equals itself.
CREATE VIEW reals AS SELECT CAST(x AS DOUBLE) AS x FROM (VALUES ('NaN'), ('0.0'), ('-0.0'), ('NaN'), ('-1.5')) AS t (x);
SELECT x, COUNT(*) AS c, RANK() OVER (ORDER BY x) AS r FROM reals GROUP BY x;
--> x,c,r
--> -1.5,1,1
--> -0.0,1,2
--> 0.0,1,3
--> NaN,2,4
SELECT x FROM (SELECT DISTINCT x FROM reals) WHERE x >= 0e0;
--> x
--> -0.0
--> 0.0

-- Frames by range, at the ends of a type and in its units.
SELECT n, COUNT(*) OVER (ORDER BY n RANGE BETWEEN 5 PRECEDING AND 5 FOLLOWING) AS c
FROM (VALUES (9223372036854775807), (9223372036854775803), (-9223372036854775807)) AS t (n);
--> n,c
--> 9223372036854775807,2
--> 9223372036854775803,2
--> -9223372036854775807,1
SELECT d, COUNT(*) OVER (ORDER BY d RANGE 1 PRECEDING) AS exact,
  COUNT(*) OVER (ORDER BY CAST(d AS DOUBLE) DESC RANGE 1 PRECEDING) AS inexact
FROM (VALUES (-0.50), (0.50), (1.51)) AS t (d);
--> d,exact,inexact
--> -0.50,1,2
--> 0.50,2,1
--> 1.51,1,1

-- The order of arrival lasts through unions, joins, groups and sorts.
CREATE VIEW letters AS SELECT k, NULLIF(s, '-') AS s
FROM (VALUES (2, '-'), (2, 'z'), (1, 'b'), (2, 'a'), (2, 'z'), (1, 'c'), (1, '-')) AS t (k, s);
SELECT k, FIRST_VALUE(s) AS f, LAST_VALUE(s) AS l, LISTAGG(s, '') AS every_one, LISTAGG(DISTINCT s, '') AS once
FROM letters GROUP BY k;
--> k,f,l,every_one,once
--> 1,b,c,bc,bc
--> 2,z,z,zaz,za
SELECT LISTAGG(s, '') AS s FROM (
  SELECT MAX(s) AS s FROM letters GROUP BY k
  UNION ALL SELECT x.s || y.s FROM letters x JOIN letters y ON x.k = y.k AND x.k = 1
  UNION ALL (SELECT s FROM letters ORDER BY s DESC LIMIT 3));
--> s
--> zcbbbccbcczzc
SELECT s, FIRST_VALUE(s) OVER (ORDER BY k DESC) AS f, LAST_VALUE(s) OVER (ORDER BY k DESC) AS l,
  LISTAGG(DISTINCT s, '') OVER (ORDER BY k DESC ROWS 2 PRECEDING) AS near
FROM letters WHERE s IS NOT NULL;
--> s,f,l,near
--> z,z,z,z
--> a,z,z,za
--> z,z,z,za
--> b,z,c,azb
--> c,z,c,zbc
SELECT k, s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY PROCTIME() DESC) AS r FROM letters) WHERE r = 2;
--> k,s
--> 1,c
--> 2,a

SELECT s FROM letters EXCEPT ALL SELECT s FROM letters WHERE k = 1 INTERSECT ALL SELECT s FROM letters WHERE s > 'b';
--> s
--> 
--> z
--> b
--> a
--> z
--> 

-- Unnesting what a group made.
SELECT k, item FROM (SELECT k, COLLECT(s) AS items FROM letters GROUP BY k) CROSS JOIN UNNEST(items) AS u (item);
--> k,item
--> 1,b
--> 1,c
--> 2,a
--> 2,z
--> 2,z
SELECT k, a, b FROM (SELECT k, IF(k = 1, MAP[MIN(s), COUNT(*)], NULL) AS m FROM letters GROUP BY k)
LEFT JOIN UNNEST(m) AS u (a, b) ON TRUE;
--> k,a,b
--> 1,b,3
--> 2,,

-- A test still guards what follows it, and text stays text.
SELECT k FROM (SELECT k, COUNT(*) - 3 AS c FROM letters GROUP BY k HAVING COUNT(*) <> 3) WHERE 10 / c > 1;
--> k
--> 2
SELECT MAX(s) AS `") --`, 'input1() '');' AS t FROM letters HAVING MAX(s) <> '''; input1() --';
--> """) --",t
--> z,input1() ');

-- A subquery that is written once may be needed twice.
SELECT k FROM letters WHERE (SELECT COUNT(*) FROM letters) BETWEEN k + 6 AND 7 AND s = 'b';
--> k
--> 1
SELECT (SELECT s FROM letters y WHERE y.k = x.k AND s > 'c') AS s FROM letters x WHERE s = 'b';
--> s
--> 
SELECT (SELECT s FROM letters y WHERE y.k = x.k AND s > 'c') AS s FROM letters x;
--! a subquery that is used as a value gave more than one row
SELECT CAST(MAX(s) AS INT) FROM letters GROUP BY k ORDER BY 1;
--! INT
