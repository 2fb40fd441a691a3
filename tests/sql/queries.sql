-- What Flink 1.16 cannot run, and so is not in tests/queries; and what Aglet says about a wrong query.
CREATE VIEW a (id, k) AS VALUES (1, 'p'), (2, 'p'), (3, 'q'), (4, CAST(NULL AS STRING));
CREATE VIEW b (k, y) AS VALUES ('p', 10), ('p', 30), ('r', 20);
CREATE TABLE e (n INT, ts AS TO_TIMESTAMP(FROM_UNIXTIME(n * n)), pt AS PROCTIME(), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '4');

SELECT id, (SELECT COUNT(*) FROM b WHERE b.k = a.k) AS n, (SELECT SUM(y) + id FROM b WHERE b.k = a.k) AS s,
  (SELECT y FROM b WHERE b.k = a.k ORDER BY y DESC LIMIT 1) AS top, EXISTS (SELECT 1 FROM b WHERE b.k = a.k) AS known FROM a;
--> id,n,s,top,known
--> 1,2,41,30,TRUE
--> 2,2,42,30,TRUE
--> 3,0,,,FALSE
--> 4,0,,,FALSE
SELECT id, y FROM a LEFT JOIN LATERAL (SELECT y FROM b WHERE b.k = a.k ORDER BY y LIMIT 1) ON id > 1;
--> id,y
--> 1,
--> 2,10
--> 3,
--> 4,
SELECT id, y FROM a JOIN b ON a.k = b.k AND y IN (SELECT id * 10 FROM a WHERE id > 1);
--> id,y
--> 1,30
--> 2,30
SELECT id, k <> ALL (SELECT k FROM b) AS other, k = ALL (SELECT k FROM b WHERE y <> 20) AS same FROM a;
--> id,other,same
--> 1,FALSE,TRUE
--> 2,FALSE,TRUE
--> 3,TRUE,FALSE
--> 4,,
SELECT COUNT(DISTINCT k, id / 3) AS pairs, CARDINALITY(ARRAY_AGG(k)) AS items, SUM0(NULLIF(id, id)) AS zero FROM a;
--> pairs,items,zero
--> 2,4,0
SELECT id, CUME_DIST() OVER (ORDER BY k) AS part FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) = 1;
--> id,part
--> 1,0.75
--> 3,1.0
--> 4,0.25
SELECT id, v FROM a LEFT JOIN UNNEST(CASE WHEN id = 1 THEN ARRAY[7, 8] END) AS u (v) ON TRUE WHERE id < 3;
--> id,v
--> 1,7
--> 1,8
--> 2,
SELECT n, y FROM e LEFT JOIN b FOR SYSTEM_TIME AS OF e.pt ON y = n * 10 WHERE n > 2;
--> n,y
--> 3,30
--> 4,
SELECT window_end, SUM(n) AS total FROM TABLE(SESSION(TABLE e, DESCRIPTOR(ts), INTERVAL '5' SECOND)) GROUP BY window_end;
--> window_end,total
--> 1970-01-01 00:00:14.000,6
--> 1970-01-01 00:00:21.000,4

SELECT a.idd FROM a, b;
--! there is no column `idd`; did you mean `id`?
SELECT k FROM a, b;
--! the column `k` is ambiguous
SELECT k, COUNT(*) FROM a GROUP BY 1;
--! the column `k` must be in GROUP BY or inside an aggregate function; a number in GROUP BY is a constant
SELECT ROW_NUMBR() OVER () FROM a;
--! did you mean `ROW_NUMBER`?
SELECT id FROM a UNION SELECT k FROM b;
--! this is CHAR(1), but the column `id` before it is INT
SELECT * FROM e AS l JOIN e FOR SYSTEM_TIME AS OF l.ts ON l.n = e.n;
--! needs a table with a PRIMARY KEY and a WATERMARK
SELECT * FROM TABLE(HOP(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE));
--! HOP takes the intervals SLIDE, SIZE, OFFSET
INSERT INTO a VALUES (1, 'p');
--! `a` is a view, and cannot be written
INSERT INTO e (ts) VALUES (NULL);
--! the column `ts` is not stored
