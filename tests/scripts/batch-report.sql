-- A batch report with subtotals, ranks and a scalar subquery, sorted and limited.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE sales (n INT, region AS CASE MOD(n, 3) WHEN 0 THEN 'north' WHEN 1 THEN 'sw' ELSE 'east' END,
  item AS LPAD(CAST(MOD(n, 2) AS STRING), 3, '0'), paid AS CAST(n AS DECIMAL(8, 2)) * 1.15)
  WITH ('connector' = 'datagen', 'number-of-rows' = '25',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '25');
CREATE TABLE t (region STRING, item STRING, paid DECIMAL(12, 2), share DOUBLE, place BIGINT,
  PRIMARY KEY (region, item) NOT ENFORCED)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result', 'write.operation' = 'bulk_insert');
INSERT INTO t SELECT COALESCE(region, 'all'), COALESCE(item, '*'), paid, ROUND(paid / (SELECT SUM(paid) FROM sales), 4),
  RANK() OVER (PARTITION BY region ORDER BY paid DESC)
FROM (SELECT region, item, SUM(paid) AS paid FROM sales GROUP BY ROLLUP (region, item)) ORDER BY paid DESC LIMIT 7;
SELECT * FROM t;
--> {"region":"all","item":"*","paid":373.75,"share":1.0,"place":1}
--> {"region":"east","item":"*","paid":115.00,"share":0.3077,"place":1}
--> {"region":"east","item":"001","paid":64.40,"share":0.1723,"place":2}
--> {"region":"north","item":"*","paid":124.20,"share":0.3323,"place":1}
--> {"region":"north","item":"000","paid":69.00,"share":0.1846,"place":2}
--> {"region":"sw","item":"*","paid":134.55,"share":0.36,"place":1}
--> {"region":"sw","item":"001","paid":74.75,"share":0.2,"place":2}
