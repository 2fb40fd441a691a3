-- One of the queries in tools/bench/query_shapes.py, over the tables of shop.sql.
CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/orders'${OPTIONS});
CREATE TABLE payments (id BIGINT PRIMARY KEY NOT ENFORCED, order_id BIGINT, `method` STRING, fee INT) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/payments'${OPTIONS});

${QUERY};
