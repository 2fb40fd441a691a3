-- Literals of unequal length in VALUES, CASE, UNION and IN are not padded.
CREATE TABLE t (id STRING PRIMARY KEY NOT ENFORCED, a STRING, b VARCHAR(10), c VARCHAR(6), n INT)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT id, CASE id WHEN 'a' THEN 'x' ELSE 'longer' END || '|', IF(id IN ('a', 'ccc'), 'yes',
  'no') || '|', 'ab',
  CHAR_LENGTH(id) FROM (VALUES ('a'), ('bb'), ('ccc')) AS v (id)
UNION ALL SELECT 'dddd', COALESCE(CAST(NULL AS STRING), 'z'), IFNULL(CAST(NULL AS STRING), 'unknown'), 'abcd', 0;
SELECT * FROM t;
--> {"id":"a","a":"x|","b":"yes|","c":"ab","n":1}
--> {"id":"bb","a":"longer|","b":"no|","c":"ab","n":2}
--> {"id":"ccc","a":"longer|","b":"yes|","c":"ab","n":3}
--> {"id":"dddd","a":"z","b":"unknown","c":"abcd","n":0}
