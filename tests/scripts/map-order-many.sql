-- Many maps, with collisions.
CREATE TABLE feed (n INT) WITH (
  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '12');
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, m MAP<STRING, STRING>, l MAP<STRING, INT>)
  WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/result');
INSERT INTO t SELECT n,
  STR_TO_MAP(LEFT('k1=a,os=b,ip=c,uid=d,lang=e,city=f,zone=g,app=h,ver=i,net=j,src=k,ref=l,tag=m', n * 6)),
  MAP['height', n, 'width', 2, 'depth', 3] FROM feed;
SELECT * FROM t;
--> {"id":1,"m":{"k1":"a","o":null},"l":{"depth":3,"width":2,"height":1}}
--> {"id":10,"m":{"app":"h","uid":"d","ver":"i","os":"b","city":"f","zone":"g","k1":"a","ip":"c","lang":"e","net":"j"},"l":{"depth":3,"width":2,"height":10}}
--> {"id":11,"m":{"app":"h","uid":"d","ver":"i","os":"b","city":"f","zone":"g","src":"k","k1":"a","ip":"c","lang":"e","net":"j"},"l":{"depth":3,"width":2,"height":11}}
--> {"id":12,"m":{"app":"h","uid":"d","ver":"i","ref":"l","os":"b","city":"f","zone":"g","src":"k","k1":"a","ip":"c","lang":"e","net":"j"},"l":{"depth":3,"width":2,"height":12}}
--> {"id":2,"m":{"os":"b","k1":"a","ip":null},"l":{"depth":3,"width":2,"height":2}}
--> {"id":3,"m":{"uid":null,"os":"b","k1":"a","ip":"c"},"l":{"depth":3,"width":2,"height":3}}
--> {"id":4,"m":{"uid":"d","os":"b","k1":"a","ip":"c","lan":null},"l":{"depth":3,"width":2,"height":4}}
--> {"id":5,"m":{"uid":"d","os":"b","k1":"a","ci":null,"ip":"c","lang":"e"},"l":{"depth":3,"width":2,"height":5}}
--> {"id":6,"m":{"uid":"d","os":"b","city":"f","k1":"a","ip":"c","z":null,"lang":"e"},"l":{"depth":3,"width":2,"height":6}}
--> {"id":7,"m":{"uid":"d","os":"b","city":"f","zone":"g","k1":"a","ip":"c","lang":"e"},"l":{"depth":3,"width":2,"height":7}}
--> {"id":8,"m":{"app":"h","uid":"d","os":"b","city":"f","zone":"g","k1":"a","ip":"c","lang":"e"},"l":{"depth":3,"width":2,"height":8}}
--> {"id":9,"m":{"app":"h","uid":"d","ver":"i","os":"b","city":"f","zone":"g","k1":"a","ip":"c","lang":"e"},"l":{"depth":3,"width":2,"height":9}}
