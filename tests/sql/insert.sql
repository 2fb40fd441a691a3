CREATE TABLE shown (id BIGINT PRIMARY KEY NOT ENFORCED, name VARCHAR(3), price DECIMAL(5, 2), `day` DATE)
PARTITIONED BY (`day`) WITH ('connector' = 'print');
CREATE TABLE numbers (n INT, s STRING) WITH ('connector' = 'datagen',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '2',
  'fields.s.kind' = 'sequence', 'fields.s.start' = '999', 'fields.s.end' = '9999');

INSERT INTO shown VALUES (1, 'abcdef', 1.005, DATE '2021-03-04'), (2, NULL, 999, TIMESTAMP '2021-03-05 23:00:00');
--> +I[1, abc, 1.01, 2021-03-04]
--> +I[2, null, 999.00, 2021-03-05]
--* 2 rows in
INSERT INTO shown (price, id) SELECT n, n FROM numbers;
--> +I[1, null, 1.00, null]
--> +I[2, null, 2.00, null]
INSERT INTO default_catalog.default_database.shown /*+ OPTIONS('print-identifier' = 'p') */ PARTITION (`day` = '2021-03-04')
(SELECT n, s, 7 FROM numbers /*+ OPTIONS('fields.n.start' = '4', 'fields.n.end' = '5') */);
--> p:day=2021-03-04> +I[4, 999, 7.00, 2021-03-04]
--> p:day=2021-03-04> +I[5, 100, 7.00, 2021-03-04]

CREATE TABLE nested (a ARRAY<BIGINT>, m MAP <STRING, DOUBLE>, r ROW<x DECIMAL(3, 1), y INT ARRAY>) WITH ('connector' = 'print');
INSERT INTO nested VALUES (ARRAY[1, NULL], MAP['k', 1], ROW(2, ARRAY[3])), (NULL, NULL, (NULL, NULL));
--> +I[[1, null], {k=1.0}, +I[2.0, [3]]]
--> +I[null, null, +I[null, null]]

INSERT INTO shown (id, price) SELECT n, CAST(s AS INT) FROM numbers;
--> +I[1, null, 999.00, null]
--> +I[2, null, null, null]
INSERT INTO shown (id, price) VALUES (1, 999.995);
--! this is too large for DECIMAL(5, 2)
INSERT INTO shown (id) VALUES (1), ('2');
--! the column `id` is BIGINT, but is given CHAR(1); use CAST(... AS BIGINT)
INSERT INTO shown (id, name) SELECT n, n FROM numbers;
--! the column `name` is VARCHAR(3), but is given INT
INSERT INTO shown SELECT * FROM numbers;
--! expected 4 values, one for each column, but found 2
INSERT INTO shown (id, nam) VALUES (1, 'a');
--! there is no column `nam`; did you mean `name`?
INSERT INTO shown (id, id) VALUES (1, 1);
--! the column `id` is given twice
INSERT INTO shown (name) VALUES ('a');
--! the column `id` is NOT NULL, but is given no value
INSERT INTO shown PARTITION (name = 'a') (id) VALUES (1);
--! `name` is not a partition column of `shown`
INSERT INTO numbers VALUES (1, 'a');
--! the connector 'datagen' cannot be written
INSERT INTO shown (id) VALUES (1), (NULL);
--! the column `id` is NOT NULL, but is given NULL
SET 'table.exec.sink.not-null-enforcer' = 'DROP';
INSERT INTO shown (id) VALUES (1), (NULL);
--> +I[1, null, null, null]

CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'fields.n.min' = '7', 'fields.n.max' = '7');
INSERT INTO shown (id) SELECT n FROM endless LIMIT 2;
--> +I[7, null, null, null]
--> +I[7, null, null, null]
INSERT OVERWRITE shown (id) SELECT n FROM endless;
--! INSERT OVERWRITE needs a source that ends
