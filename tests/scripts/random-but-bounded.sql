-- Random and clock values that cannot show in the result.
CREATE TABLE feed (id INT, s STRING, x DOUBLE, seen TIMESTAMP(3), d DECIMAL(5, 2), ok BOOLEAN, tags ARRAY<INT>,
  now_ AS LOCALTIMESTAMP)
WITH ('connector' = 'datagen', 'number-of-rows' = '50', 'fields.s.length' = '7', 'fields.id.min' = '1',
  'fields.id.max' = '5',
  'fields.x.min' = '0', 'fields.x.max' = '1', 'fields.seen.max-past' = '1h');
CREATE TABLE t (len INT PRIMARY KEY NOT ENFORCED, c BIGINT, fine BOOLEAN, tags INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT CHAR_LENGTH(s), COUNT(DISTINCT UUID()), MIN(id BETWEEN 1 AND 5 AND x <= 1 AND YEAR(now_) > 2020
  AND CURRENT_DATE > DATE '2020-01-01'), MAX(CARDINALITY(tags)) FROM feed GROUP BY CHAR_LENGTH(s);
SELECT * FROM t;
--> {"len":7,"c":50,"fine":true,"tags":3}
