-- The names and order of the columns that a query gives to a table, and materialized views.
CREATE TABLE unnamed AS SELECT 1, 'a' AS `Two Words`, 2.50 AS a, 3 AS a, array(1) AS list;
DESCRIBE unnamed;
CREATE TABLE split PARTITIONED BY (kind) STORED AS ORC AS SELECT stack(2, 'x', 1, 'y', 2) AS (kind, n);
DESCRIBE split;
SELECT * FROM split ORDER BY n;
CREATE TABLE IF NOT EXISTS split AS SELECT 'never' AS written;

CREATE MATERIALIZED VIEW totals DISABLE REWRITE PARTITIONED ON (kind) AS SELECT kind, sum(n) AS total FROM split GROUP BY kind;
INSERT INTO split VALUES (5, 'x'), (7, 'z');
SELECT * FROM totals ORDER BY kind;
ALTER MATERIALIZED VIEW totals REBUILD;
SELECT * FROM totals ORDER BY kind;
DROP MATERIALIZED VIEW totals;
SHOW TABLES;

CREATE TABLE quoted ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' AS SELECT 10 AS n, 'a,b' AS s;
DESCRIBE quoted;
SELECT n < '9', s FROM quoted;
