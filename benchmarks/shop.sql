-- The input of the query workloads, in the table version that Flink reads. Each payment is for one of the first orders,
-- in scattered order.
CREATE TABLE new_orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, cents INT, note STRING) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '${ROWS}',
  'fields.customer_id.min' = '1', 'fields.customer_id.max' = '${CUSTOMERS}',
  'fields.cents.min' = '1', 'fields.cents.max' = '99999', 'fields.note.length' = '12');
CREATE TABLE new_payments (id BIGINT PRIMARY KEY NOT ENFORCED, `method` STRING, fee INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '${KEYS}',
  'fields.method.length' = '4', 'fields.fee.min' = '0', 'fields.fee.max' = '500');

CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), note STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/orders', 'hoodie.write.table.version' = '5');
CREATE TABLE payments (id BIGINT PRIMARY KEY NOT ENFORCED, order_id BIGINT, `method` STRING, fee INT) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/payments', 'hoodie.write.table.version' = '5');

INSERT INTO orders SELECT id, customer_id, CAST(cents * 0.01 AS DECIMAL(10, 2)), note FROM new_orders;
INSERT INTO payments SELECT id, 1 + MOD(id * 7368787, ${KEYS}), `method`, fee FROM new_payments;
