-- How dynamic partition values are spelt, and what the default partition shows.
CREATE TABLE readings (id INT, site STRING, depth DECIMAL(5,2), ratio DOUBLE, taken TIMESTAMP, probe INT);
INSERT INTO readings VALUES (1, NULL, 1.50, 1, '2020-01-01 00:00:00', NULL), (2, 'a/b', 10, 0.5, '2020-01-01 01:02:03.5', 3), (3, '', 0, 1e10, NULL, 3);
CREATE TABLE by_all (id INT) PARTITIONED BY (site STRING, depth DECIMAL(5,2), ratio DOUBLE, taken TIMESTAMP, probe INT);
INSERT INTO by_all SELECT * FROM readings;
SHOW PARTITIONS by_all;
SELECT * FROM by_all ORDER BY id;
SELECT 'site is not null', id FROM by_all WHERE site IS NOT NULL;
SELECT 'default site', id FROM by_all WHERE site = '__HIVE_DEFAULT_PARTITION__' AND id > 1;
SELECT 'probe is null', id FROM by_all WHERE probe IS NULL;
SELECT 'depth', id FROM by_all WHERE depth = 1.5;

-- NULL is the least value within a sorted bucket.
CREATE TABLE sorted (k INT, v INT) CLUSTERED BY (k) SORTED BY (v DESC, k) INTO 1 BUCKETS;
INSERT INTO sorted VALUES (1, NULL), (NULL, 3), (2, 3), (3, 1);
SELECT k, v, BLOCK__OFFSET__INSIDE__FILE FROM sorted;

-- An old partition keeps its own format, types and columns.
CREATE TABLE grown (n INT) PARTITIONED BY (p INT);
INSERT INTO grown PARTITION (p=1) VALUES (1);
ALTER TABLE grown CHANGE n n DOUBLE;
ALTER TABLE grown ADD COLUMNS (note STRING);
ALTER TABLE grown SET FILEFORMAT PARQUET;
INSERT INTO grown PARTITION (p=2) VALUES (2.5, 'new');
SELECT * FROM grown ORDER BY p;
