-- Loads, updates and queries a Hudi table in ./warehouse, with no server. Running it again gives the same rows.
CREATE TABLE generated (id INT PRIMARY KEY NOT ENFORCED, item STRING, quantity INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '100000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '1000000',
  'fields.item.length' = '8', 'fields.quantity.min' = '1', 'fields.quantity.max' = '9');

CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, item STRING, quantity INT) WITH (
  'connector' = 'hudi', 'path' = 'warehouse/orders', 'table.type' = 'MERGE_ON_READ');

INSERT INTO orders SELECT * FROM generated;

-- Two keys exist and are updated. The third is new.
INSERT INTO orders VALUES (1, 'lamp', 20), (2, 'desk', 30), (1000001, 'chair', 40);

SELECT * FROM orders WHERE quantity >= 20;
SELECT count(*) AS orders FROM orders;
