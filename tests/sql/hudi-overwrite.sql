CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, y INT, m INT) PARTITIONED BY (y, m)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t', 'table.type' = 'MERGE_ON_READ');
INSERT OVERWRITE t VALUES (1, 2023, 1), (2, 2024, 1), (3, 2024, 2), (4, 2024, 3);

-- A whole partition is replaced, and with part of one named, those that get rows.
INSERT OVERWRITE t PARTITION (y = 2024, m = 1) VALUES (20);
INSERT OVERWRITE t PARTITION (y = 2024) VALUES (30, 2), (50, 4);
SELECT * FROM t;
--> id,y,m
--> 1,2023,1
--> 20,2024,1
--> 30,2024,2
--> 4,2024,3
--> 50,2024,4

-- With no rows, a named partition is emptied.
INSERT OVERWRITE t PARTITION (y = 2024, m = 3) SELECT id FROM t WHERE id < 0;
INSERT OVERWRITE t PARTITION (y = 2023) SELECT id, m FROM t WHERE id < 0;
SELECT id FROM t;
--> id
--> 1
--> 20
--> 30
--> 50

-- A table can be overwritten from itself, which is the way to delete rows.
INSERT OVERWRITE t SELECT * FROM t WHERE id > 20;
SELECT id FROM t;
--> id
--> 30
--> 50
INSERT OVERWRITE t SELECT * FROM t /*+ OPTIONS('read.streaming.enabled' = 'true') */;
--! OVERWRITE
INSERT OVERWRITE t SELECT * FROM t WHERE id < 0;
SELECT count(*) AS n FROM t;
--> n
--> 0
INSERT INTO t VALUES (30, 2025, 1);
SELECT * FROM t;
--> id,y,m
--> 30,2025,1
