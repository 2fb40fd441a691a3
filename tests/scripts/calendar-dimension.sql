-- Date arithmetic as a calendar table uses it.
CREATE TABLE days (n INT, d AS TIMESTAMPADD(DAY, n * 17, DATE '2023-12-14')) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '6');
CREATE TABLE t (d DATE
  PRIMARY KEY NOT ENFORCED, wk BIGINT, dow BIGINT, q BIGINT, first_day DATE, next_month DATE, age INT, name STRING,
  noon TIMESTAMP(3),
  utc STRING, y INT) PARTITIONED BY (y) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT d, WEEK(d), DAYOFWEEK(d), QUARTER(d), FLOOR(d TO MONTH), d + INTERVAL '2' MONTH,
  TIMESTAMPDIFF(MONTH, DATE '2000-01-31', d), DATE_FORMAT(CAST(d AS TIMESTAMP), 'EEE, d MMM YYYY'),
  CAST(d AS TIMESTAMP(3)) + INTERVAL '12' HOUR, CONVERT_TZ(CAST(d AS STRING) || ' 00:00:00', 'Asia/Shanghai', 'UTC'),
  CAST(YEAR(d) AS INT) FROM days;
SELECT * FROM t;
--> {"d":"2023-12-31","wk":52,"dow":1,"q":4,"first_day":"2023-12-01","next_month":"2024-02-29","age":287,"name":"Sun, 31 Dec 2024","noon":"2023-12-31 12:00:00.000","utc":"2023-12-30 16:00:00","y":2023}
--> {"d":"2024-01-17","wk":3,"dow":4,"q":1,"first_day":"2024-01-01","next_month":"2024-03-17","age":287,"name":"Wed, 17 Jan 2024","noon":"2024-01-17 12:00:00.000","utc":"2024-01-16 16:00:00","y":2024}
--> {"d":"2024-02-03","wk":5,"dow":7,"q":1,"first_day":"2024-02-01","next_month":"2024-04-03","age":288,"name":"Sat, 3 Feb 2024","noon":"2024-02-03 12:00:00.000","utc":"2024-02-02 16:00:00","y":2024}
--> {"d":"2024-02-20","wk":8,"dow":3,"q":1,"first_day":"2024-02-01","next_month":"2024-04-20","age":288,"name":"Tue, 20 Feb 2024","noon":"2024-02-20 12:00:00.000","utc":"2024-02-19 16:00:00","y":2024}
--> {"d":"2024-03-08","wk":10,"dow":6,"q":1,"first_day":"2024-03-01","next_month":"2024-05-08","age":289,"name":"Fri, 8 Mar 2024","noon":"2024-03-08 12:00:00.000","utc":"2024-03-07 16:00:00","y":2024}
--> {"d":"2024-03-25","wk":13,"dow":2,"q":1,"first_day":"2024-03-01","next_month":"2024-05-25","age":289,"name":"Mon, 25 Mar 2024","noon":"2024-03-25 12:00:00.000","utc":"2024-03-24 16:00:00","y":2024}
