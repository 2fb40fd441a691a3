-- Epochs become local days and back, in a zone that changes midway.
SET table.local-time-zone=Asia/Shanghai;
CREATE TABLE feed (n BIGINT, ms AS 1678550000000 + n * 14400123,
  at_ltz AS TO_TIMESTAMP_LTZ(1678550000000 + n * 14400123, 3))
  WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '4');
CREATE TABLE t (id BIGINT
  PRIMARY KEY NOT ENFORCED, wall TIMESTAMP(3), txt STRING, back BIGINT, d DATE, hr BIGINT, dt STRING)
  PARTITIONED BY (dt) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT n, at_ltz, FROM_UNIXTIME(ms / 1000), UNIX_TIMESTAMP('2023-03-12 02:30:00'), CAST(at_ltz AS DATE),
  HOUR(at_ltz), DATE_FORMAT(at_ltz, 'yyyyMMdd') FROM feed;
SET 'table.local-time-zone' = 'America/New_York';
INSERT INTO t SELECT n + 10, at_ltz, CAST(at_ltz AS STRING), UNIX_TIMESTAMP('2023-03-12 02:30:00'),
  TO_DATE(FROM_UNIXTIME(ms / 1000, 'yyyy-MM-dd')), EXTRACT(HOUR FROM at_ltz), FROM_UNIXTIME(ms / 1000, 'yyyy/MM/dd')
  FROM feed;
SELECT * FROM t;
--> {"id":1,"wall":"2023-03-12 03:53:20.123","txt":"2023-03-12 03:53:20","back":1678559400,"d":"2023-03-12","hr":3,"dt":"20230312"}
--> {"id":11,"wall":"2023-03-11 14:53:20.123","txt":"2023-03-11 14:53:20.123","back":1678606200,"d":"2023-03-11","hr":14,"dt":"2023/03/11"}
--> {"id":12,"wall":"2023-03-11 18:53:20.246","txt":"2023-03-11 18:53:20.246","back":1678606200,"d":"2023-03-11","hr":18,"dt":"2023/03/11"}
--> {"id":13,"wall":"2023-03-11 22:53:20.369","txt":"2023-03-11 22:53:20.369","back":1678606200,"d":"2023-03-11","hr":22,"dt":"2023/03/11"}
--> {"id":14,"wall":"2023-03-12 03:53:20.492","txt":"2023-03-12 03:53:20.492","back":1678606200,"d":"2023-03-12","hr":3,"dt":"2023/03/12"}
--> {"id":2,"wall":"2023-03-12 07:53:20.246","txt":"2023-03-12 07:53:20","back":1678559400,"d":"2023-03-12","hr":7,"dt":"20230312"}
--> {"id":3,"wall":"2023-03-12 11:53:20.369","txt":"2023-03-12 11:53:20","back":1678559400,"d":"2023-03-12","hr":11,"dt":"20230312"}
--> {"id":4,"wall":"2023-03-12 15:53:20.492","txt":"2023-03-12 15:53:20","back":1678559400,"d":"2023-03-12","hr":15,"dt":"20230312"}
