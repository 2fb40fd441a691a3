-- One of the queries in tools/bench/query_shapes.py, over the tables of shop.sql.
CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING,
  seen AS PROCTIME(), placed AS TO_TIMESTAMP_LTZ(id, 3), WATERMARK FOR placed AS placed) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/orders'${OPTIONS});
CREATE TABLE payments (id BIGINT PRIMARY KEY NOT ENFORCED, order_id BIGINT, `method` STRING, fee INT,
  paid AS TO_TIMESTAMP_LTZ(2 * id, 3), WATERMARK FOR paid AS paid) WITH (
  'connector' = 'hudi', 'path' = '${SHOP}/payments'${OPTIONS});

${QUERY};
