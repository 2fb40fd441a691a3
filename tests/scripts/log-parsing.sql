-- Raw lines are taken apart by text functions and JSON paths.
CREATE TABLE t (id INT
  PRIMARY KEY NOT ENFORCED, host STRING, path STRING, q STRING, code INT, agent STRING, uid BIGINT, tag STRING,
  digest CHAR(32),
  masked STRING, `day` DATE, `hour` INT, dt STRING) PARTITIONED BY (dt)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
CREATE VIEW raw_lines (id, line, body) AS VALUES
  (1, '2023-06-01 10:00:01|http://a.example/x/y?q=1&r=2|200| Mozilla/5.0 ',
  '{"user":{"id":17,"tags":["a","b"]},"tel":"13812345678"}'),
  (2, '2023-06-02 23:59:59|https://b.example/|404|curl', '{"user":{"id":"18"}}'),
  (3, 'broken', 'not json');
INSERT INTO t SELECT id, PARSE_URL(SPLIT_INDEX(line, '|', 1), 'HOST'), REGEXP_EXTRACT(line, 'example(/[^?|]*)', 1),
  STR_TO_MAP(PARSE_URL(SPLIT_INDEX(line, '|', 1), 'QUERY'), '&', '=')['q'], CAST(SPLIT_INDEX(line, '|', 2) AS INT),
  LOWER(TRIM(SPLIT_INDEX(line, '|', 3))), CAST(JSON_VALUE(body, '$.user.id') AS BIGINT),
  JSON_VALUE(body, 'lax $.user.tags[1]' DEFAULT 'none' ON EMPTY), MD5(CONCAT_WS('-', CAST(id AS VARCHAR), line)),
  REGEXP_REPLACE(JSON_VALUE(body, '$.tel'), '\d{4}$', '****'), TRY_CAST(SUBSTR(line, 1, 10) AS DATE),
  CAST(HOUR(TO_TIMESTAMP(SPLIT_INDEX(line, '|', 0))) AS INT), DATE_FORMAT(SPLIT_INDEX(line, '|', 0), 'yyyyMM')
FROM raw_lines;
SELECT * FROM t;
--> {"id":1,"host":"a.example","path":"/x/y","q":"1","code":200,"agent":"mozilla/5.0","uid":17,"tag":"b","digest":"8aa3c93c4d2946f95d4647e5c0663173","masked":"1381234****","day":"2023-06-01","hour":10,"dt":"202306"}
--> {"id":2,"host":"b.example","path":"/","q":null,"code":404,"agent":"curl","uid":18,"tag":"none","digest":"fe68717b67e129b58cfc274a720976c1","masked":null,"day":"2023-06-02","hour":23,"dt":"202306"}
--> {"id":3,"host":null,"path":null,"q":null,"code":null,"agent":null,"uid":null,"tag":"none","digest":"89a6da3a59636a365484c3640056f1d7","masked":null,"day":null,"hour":null,"dt":null}
