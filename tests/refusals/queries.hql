CREATE TABLE boats (id INT, name STRING, crew ARRAY<STRING>, size STRUCT<length:INT>);
CREATE TABLE trips (id INT, riders INT) PARTITIONED BY (year INT, port STRING);
INSERT INTO trips PARTITION (year=2024, port='north') VALUES (1, 5), (1, 6);

-- fails: unknown column 'nmae'; did you mean 'name'?
SELECT nmae FROM boats;
-- fails: unknown column 'nmae'; did you mean 'name'?
SELECT b.nmae FROM boats b;
-- fails: unknown table alias or column 'boat'; did you mean 'boats'?
SELECT boat.name FROM boats;
-- fails: unknown table alias 'x'
SELECT x.* FROM boats;
-- fails: unknown function 'uper'; did you mean 'upper'?
SELECT uper(name) FROM boats;
-- fails: did you mean 'recent'?
WITH recent AS (SELECT 1) SELECT * FROM recnt;
-- fails: column 'id' is ambiguous: write boats.id or trips.id
SELECT id FROM boats, trips;
-- fails: 'boats' names two tables
SELECT 1 FROM boats, boats;
-- fails: unknown column 'riders'
SELECT riders FROM boats b LEFT SEMI JOIN trips t ON b.id = t.id;
-- fails: * needs a FROM clause
SELECT *;
-- fails: no recursive CTEs
WITH again AS (SELECT * FROM again) SELECT * FROM again;
-- fails: a condition must be a boolean
SELECT id FROM boats WHERE crew;
-- fails: '2023-02-30x' is not a valid date
SELECT DATE '2023-02-30x';
-- fails: does not fit its type
SELECT 200Y;

-- fails: column 'name' must be in GROUP BY or inside an aggregate
SELECT name, count(*) FROM boats GROUP BY id;
-- fails: column 'name' must be in GROUP BY or inside an aggregate
SELECT id FROM boats b GROUP BY id HAVING EXISTS (SELECT 1 FROM trips WHERE port = b.name);
-- fails: the aggregate count is not allowed in WHERE
SELECT id FROM boats WHERE count(*) > 1;
-- fails: not allowed in another aggregate
SELECT sum(count(*)) FROM boats;
-- fails: this key of a grouping set is not in GROUP BY
SELECT id FROM boats GROUP BY id GROUPING SETS (id, name);
-- fails: there is no column 3
SELECT id, name FROM boats ORDER BY 3;
-- fails: with SELECT DISTINCT
SELECT DISTINCT id FROM boats ORDER BY name;
-- fails: only one of ORDER BY, SORT BY and CLUSTER BY
SELECT id FROM boats ORDER BY id SORT BY id;

-- fails: rank needs an OVER clause
SELECT rank() FROM boats;
-- fails: the window function rank is not allowed in WHERE
SELECT id FROM boats WHERE rank() OVER (ORDER BY id) = 1;
-- fails: upper does not take OVER
SELECT upper(name) OVER () FROM boats;
-- fails: unknown window 'v'
SELECT rank() OVER v FROM boats;
-- fails: defined by itself
SELECT rank() OVER v FROM boats WINDOW v AS (w), w AS (v);
-- fails: starts after it ends
SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 1 PRECEDING) FROM boats;
-- fails: exactly one ORDER BY key
SELECT sum(id) OVER (ORDER BY id, name RANGE 1 PRECEDING) FROM boats;

-- fails: must be the only select item
SELECT id, explode(crew) FROM boats;
-- fails: makes 2 columns, but 1 names are given
SELECT 1 FROM boats LATERAL VIEW posexplode(crew) c AS member;
-- fails: the left side has 1 columns and the right has 2
SELECT 1 UNION ALL SELECT 1, 2;
-- fails: column 'crew' is of type array<string> on the left and int on the right
SELECT crew FROM boats UNION ALL SELECT id FROM boats;
-- fails: TABLESAMPLE needs ON
SELECT * FROM boats TABLESAMPLE (BUCKET 1 OUT OF 2);

-- fails: this subquery has 2 columns, and must have 1
SELECT id FROM boats WHERE id IN (SELECT id, riders FROM trips);
-- fails: a scalar subquery gave more than one row
SELECT (SELECT riders FROM trips);
-- fails: a scalar subquery gave more than one row
SELECT (SELECT riders FROM trips b WHERE b.id = a.id) FROM trips a;
-- fails: in the ON of an outer, semi or anti join is not supported
SELECT 1 FROM boats b LEFT JOIN trips t ON t.id IN (SELECT id FROM boats);

-- fails: takes 4 columns here (id, riders, year, port), but the query has 2
INSERT INTO trips VALUES (1, 2);
-- fails: unknown partition key 'yaer'; did you mean 'year'?
INSERT INTO trips PARTITION (yaer=1, port='x') VALUES (1, 2);
-- fails: no value for partition key 'year' of type int
INSERT INTO trips PARTITION (year='soon', port='x') VALUES (1, 2);
-- fails: dynamic partition key 'year' comes before a static one
INSERT INTO trips PARTITION (year, port='x') VALUES (1, 2, 3);
-- fails: column 'id' is given twice
INSERT INTO boats (id, id) VALUES (1, 2);
-- fails: column 'crew' is of type array<string>, and cannot take int
INSERT INTO boats (crew) VALUES (1);
CREATE TABLE berths (id INT NOT NULL, length INT CHECK (length > 0));
-- fails: NOT NULL constraint on column 'id' of default.berths
INSERT INTO berths (length) VALUES (1);
-- fails: CHECK constraint
INSERT INTO berths VALUES (1, 0);
CREATE TRANSACTIONAL TABLE moorings (id INT, riders INT) STORED AS ORC;
INSERT INTO moorings VALUES (1, 0);
-- fails: cardinality violation
MERGE INTO moorings m USING trips t ON m.id = t.id WHEN MATCHED THEN UPDATE SET riders = t.riders;

SET hive.mapred.mode=strict;
-- fails: strict mode forbids ORDER BY without LIMIT
SELECT id FROM boats ORDER BY id;
-- fails: reading default.trips with no filter on a partition key
SELECT id FROM trips WHERE riders > 1;
-- fails: Cartesian product
SELECT 1 FROM boats a, boats b;
SELECT 1 FROM boats a, (SELECT * FROM trips) t WHERE a.id = t.id AND t.year = 2024;
SET hive.exec.dynamic.partition.mode=strict;
-- fails: at least one static partition key
INSERT INTO trips PARTITION (year, port) VALUES (1, 2, 3, 'x');
-- fails: this tuple has 3 values, and must have 2
SELECT (1, 2) IN ((1, 2), (1, 2, 3));
