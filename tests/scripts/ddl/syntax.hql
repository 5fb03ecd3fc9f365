-- Syntax that a parser of standard SQL would miss, and Hive's precedence.
SELECT 'it''s', "a" 'b', '\101\u00e9\q\;', '\%', _UTF-8 0xC3A9, 86400L, 1Y, 1.5BD, 1e2;
SELECT NULL + 1 IS NULL, 2 = NULL IS NULL, NOT NULL IS NULL, 1 < 2 = TRUE, 2 ^ 3 * 2, -2 ^ 3, 1 + 2 || 3, 7 DIV 2, 1 == 1;
SELECT !FALSE AND FALSE, 1 ! IN (2), 'a' NOT LIKE ALL ('a%', 'b%'), 1 IS DISTINCT FROM NULL;
SELECT DATE '2024-01-31' + 30 days, DATE '2024-01-31' - INTERVAL(5) DAY, INTERVAL '1-2' YEAR TO MONTH, (1) hours;
SELECT TRIM(LEADING 'x' FROM 'xax'), TRIM(FROM ' a '), EXTRACT(WEEK FROM DATE '2024-01-31'),
  FLOOR(TIMESTAMP '2024-01-31 10:20:30' TO HOUR);
SELECT /* a /* nested */ comment */ n year, count(distinct(n))count, 1st
FROM (SELECT stack(1, 1, 2) AS (n, 1st))views GROUP BY n, 1st GROUPING SETS ((n, 1st), n) SORT BY (1st DESC, year);
FROM (SELECT 1 AS n) a SELECT n UNION ALL FROM (SELECT 1 AS n) b SELECT n;
(SELECT 1 AS n) UNION (SELECT 2 UNION SELECT 3) ORDER BY n DESC LIMIT 1, 1;
CREATE TABLE 2024_odd (s STRUCT<a :STRING, `B`
  :INT>, `select` NUMERIC(3), d DOUBLE PRECISION);
DESCRIBE 2024_odd;
