-- 1 million updates, to every tenth row of a COPY_ON_WRITE table of 10 million. Spark made both tables.
SET 'execution.runtime-mode' = 'batch';

CREATE TABLE source (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('connector' = 'hudi', 'path' = '${UPDATES}');

CREATE TABLE target (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
  'connector' = 'hudi', 'path' = '${WAREHOUSE}/target', 'hoodie.parquet.compression.codec' = 'snappy');

INSERT INTO target SELECT * FROM source;
