# Mirrors every table of the MySQL database `shop` into Hudi: aglet pipeline examples/pipeline.yaml
# docs/pipelines.md has the rest.
source:
  type: mysql
  hostname: ${env:MYSQL_HOST}
  port: ${env:MYSQL_PORT}
  username: ${env:MYSQL_USER}
  password: ${env:MYSQL_PASSWORD}
  tables: shop.\.*
  tables.exclude: shop.tmp_\.*

sink:
  type: hudi
  path: ${env:WAREHOUSE}

route:
  - source-table: shop.orders_[0-9]+
    sink-table: lake.orders
  - source-table: shop.\.*
    sink-table: lake.shop_<>
    replace-symbol: <>

transform:
  - source-table: shop.orders_[0-9]+
    projection: \*, __table_name__ AS shard, DATE_FORMAT(created, 'yyyy-MM') AS created_month
    filter: status <> 'draft'
    primary-keys: shard, id
    partition-keys: created_month

pipeline:
  name: shop to the lake
  route-mode: FIRST_MATCH
  schema.change.behavior: evolve
