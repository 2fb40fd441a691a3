-- Sequences of several types, a constant range, and a row limit.
CREATE TABLE feed (s STRING NOT NULL, f DOUBLE, b TINYINT, c INT) WITH ('connector' = 'datagen', 'number-of-rows' = '3',
  'rows-per-second' = '5',
  'fields.s.kind' = 'sequence', 'fields.s.start' = '8', 'fields.s.end' = '20',
  'fields.f.kind' = 'sequence', 'fields.f.start' = '1', 'fields.f.end' = '9', 'fields.b.kind' = 'sequence',
  'fields.b.start' = '1', 'fields.b.end' = '9', 'fields.c.min' = '4', 'fields.c.max' = '4');
CREATE TABLE t (PRIMARY KEY (s) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result') LIKE feed (EXCLUDING ALL);
INSERT INTO t SELECT * FROM feed;
SELECT * FROM t;
--> {"s":"10","f":3.0,"b":3,"c":4}
--> {"s":"8","f":1.0,"b":1,"c":4}
--> {"s":"9","f":2.0,"b":2,"c":4}
