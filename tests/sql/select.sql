CREATE TABLE t (n TINYINT, d DECIMAL(4, 1), s STRING, gone INT, at TIMESTAMP(3)) WITH ('connector' = 'datagen',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '5',
  'fields.d.kind' = 'sequence', 'fields.d.start' = '11', 'fields.d.end' = '15',
  'fields.s.kind' = 'sequence', 'fields.s.start' = '8', 'fields.s.end' = '12',
  'fields.gone.null-rate' = '1');

SELECT n, x.n, 'k' AS label, d `the d`, CAST(n AS STRING) FROM t AS x WHERE 2 > n;
--> n,n0,label,the d,EXPR$4
--> 1,1,k,11.0,1
SELECT default_catalog.default_database.t.n FROM default_database.t WHERE n = 2 OR n >= 4 AND NOT d = 14;
--> n
--> 2
--> 5
SELECT n FROM t WHERE n IN (1, 2.0, 2.5, 300, NULL) AND n NOT BETWEEN 2 AND 3;
--> n
--> 1
-- Constants that the column's type cannot hold are not rounded or wrapped into it.
SELECT n FROM t WHERE n < 257 AND n > 3.5 AND d <> 14.04 AND d < 14.96e0;
--> n
--> 4
SELECT s FROM t WHERE s < '8' AND s != '11' AND gone IS NULL AND at > '2020-01-01' AND at >= DATE '2020-01-01';
--> s
--> 10
--> 12
-- What is unknown is neither true nor false.
SELECT n FROM t WHERE gone = 1 OR NOT gone = 1 OR gone NOT IN (1, 2) OR n NOT IN (1, NULL) OR NULL = NULL OR n > d;
--> n
SELECT count(*), COUNT(gone), count(1), min(n), max(s) AS last, min(gone), 'k' FROM t WHERE n > 1;
--> EXPR$0,EXPR$1,EXPR$2,EXPR$3,last,EXPR$5,EXPR$6
--> 4,0,4,2,9,,k
SELECT count(*) AS c, max(d) AS d FROM t WHERE FALSE LIMIT 1;
--> c,d
--> 0,
SELECT n FROM t LIMIT 2;
--> n
--> 1
--> 2
SELECT count(*) AS c FROM t LIMIT 0;
--> c

SELECT N FROM t;
--! there is no column `N`; did you mean `n`?
SELECT * FROM tt;
--! there is no table `tt`; did you mean `t`?
SELECT t.n FROM t x;
--! the query reads nothing named `t`
SELECT n, count(*) FROM t;
--! the column `n` must be in GROUP BY or inside an aggregate function
SELECT n FROM t WHERE count(*) > 1;
--! the aggregate function COUNT cannot be in WHERE
SELECT n FROM t WHERE n;
--! a condition must be BOOLEAN, but this is TINYINT
SELECT n FROM t WHERE n = '1';
--! TINYINT cannot be compared with CHAR(1)
SELECT n FROM t WHERE at > 'noon';
--! 'noon' is not a valid TIMESTAMP(3)
SELECT CAST(s AS TIMESTAMP(3)) AS when_ FROM t;
--! column `when_`: '8' is not a valid TIMESTAMP(3)
SELECT cuont(*) FROM t;
--! there is no function CUONT; did you mean `COUNT`?
SELECT LISTAGG('a', ',', ',');
--! LISTAGG takes text and perhaps a separator
SELECT JSON_ARRAYAGG();
--! JSON_ARRAYAGG takes one value
