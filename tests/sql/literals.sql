SELECT 1, -9223372036854775808, 9223372036854775808, 1.50, -.5, 1e7, 1.5E-4, - -3, TRUE, NULL;
--> EXPR$0,EXPR$1,EXPR$2,EXPR$3,EXPR$4,EXPR$5,EXPR$6,EXPR$7,EXPR$8,EXPR$9
--> 1,-9223372036854775808,9223372036854775808,1.50,-0.5,1.0E7,1.5E-4,3,TRUE,
SELECT 'it''s' a, 'a\n' b, '' c, X'00fF' d, '-- ; /*' e;
--> a,b,c,d,e
--> it's,a\n,"",x'00ff',-- ; /*
SELECT DATE '0001-1-2' a, TIME '23:59:59.5' b, TIMESTAMP '1969-12-31 23:59:59.999999' c, TIMESTAMP '9999-12-31 00:00:00' d;
--> a,b,c,d
--> 0001-01-02,23:59:59.5,1969-12-31 23:59:59.999999,9999-12-31 00:00:00
SELECT ARRAY[1, NULL, 2.5] a, MAP['k', 1, 'other', 2, 'k', 3] m, ROW(1, ARRAY['x']) r, ARRAY[ROW(1, 'a'), NULL] n;
--> a,m,r,n
--> "[1.0, NULL, 2.5]","{k=3, other=2}","(1, [x])","[(1, a), NULL]"
VALUES (1, 'a'), (2.5, 'bcd'), (NULL, NULL);
--> EXPR$0,EXPR$1
--> 1.0,a
--> 2.5,bcd
--> ,
VALUES (ROW(1, 2)), ROW(ROW(3, 4));
--> EXPR$0
--> "(1, 2)"
--> "(3, 4)"

SELECT DATE '2023-02-29';
--! column 8: this is not a valid DATE 'yyyy-MM-dd'
SELECT TIME '24:00:00';
--! not a valid TIME
SELECT TIMESTAMP '9999-12-31 00:00:00.123456789';
--! holds only the years 1678 to 2261
SELECT X'0';
--! pairs of hexadecimal digits
SELECT 1e999;
--! too large for a DOUBLE
SELECT 123456789012345678901234567890123456789;
--! more than the 38 digits
SELECT ARRAY[1, 'a'];
--! INT and CHAR(1) have no common type
SELECT MAP[NULL, 1];
--! key cannot be NULL
VALUES (1), (1, 2);
--! expected 1 value, one for each column, but found 2
SELECT CAST('1x' AS INT);
--! '1x' is not a valid INT
SELECT CAST('128' AS TINYINT);
--! '128' is not a valid TINYINT
SELECT CAST(DATE '2020-01-01' AS INT);
--! DATE cannot be cast to INT
