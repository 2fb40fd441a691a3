-- One Hudi table into another, through a condition that keeps nearly every row.
CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/orders');
CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'write.operation' = 'insert');

INSERT INTO target SELECT * FROM orders WHERE ${CONDITION};
