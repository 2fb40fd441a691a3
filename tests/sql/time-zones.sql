SET 'table.local-time-zone' = 'Asia/Shanghai';
CREATE TABLE instants (t TIMESTAMP_LTZ(3), wall TIMESTAMP(0)) WITH ('connector' = 'print');
INSERT INTO instants VALUES (TIMESTAMP '2021-01-01 07:00:00', CAST('2021-01-01 07:00:00.9' AS TIMESTAMP_LTZ(3)));
--> +I[2020-12-31T23:00:00Z, 2021-01-01T07:00]
SELECT CAST('2021-01-01 07:00:00' AS TIMESTAMP(3) WITH LOCAL TIME ZONE) AS t;
--> t
--> 2021-01-01 07:00:00.000
SET table.local-time-zone=GMT-03:30;
INSERT INTO instants (t) VALUES (TIMESTAMP '2021-01-01 07:00:00');
--> +I[2021-01-01T10:30:00Z, null]
-- As in Java, a time that the clocks skipped moves on, and one that they repeated is the earlier.
SET table.local-time-zone=Europe/Berlin;
INSERT INTO instants (t) VALUES (TIMESTAMP '2021-03-28 02:30:00'), (TIMESTAMP '2021-10-31 02:30:00');
--> +I[2021-03-28T01:30:00Z, null]
--> +I[2021-10-31T00:30:00Z, null]
SET 'table.local-time-zone' = 'Mars/Olympus';
--! must be a zone such as Asia/Shanghai or GMT+08:00, not 'Mars/Olympus'
