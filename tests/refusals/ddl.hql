CREATE TABLE boats (id INT, name STRING) PARTITIONED BY (port STRING, berth INT) CLUSTERED BY (id) INTO 2 BUCKETS;
CREATE TABLE logs (id INT, line STRING) STORED AS ORC;
CREATE VIEW named AS SELECT name FROM boats;
CREATE VIEW named_again AS SELECT * FROM named;
CREATE TEMPORARY TABLE scratch (a INT);

-- fails: already exists
CREATE TABLE boats (a INT);
-- fails: database nowhere does not exist
CREATE TABLE nowhere.t (a INT);
-- fails: column 'a' is named twice
CREATE TABLE t (a INT, A STRING);
-- fails: a partition key is not listed among the other columns
CREATE TABLE t (a INT, b INT) PARTITIONED BY (b INT);
-- fails: must have a primitive type
CREATE TABLE t (a INT) PARTITIONED BY (b ARRAY<INT>);
-- fails: cannot be stored
CREATE TABLE t (s STRUCT<`a:b`:INT>);
-- fails: unknown column 'b'
CREATE TABLE t (a INT) CLUSTERED BY (b) INTO 2 BUCKETS;
-- fails: did you mean 'PARQUET'?
CREATE TABLE t (a INT) STORED AS parqet;
-- fails: LINES TERMINATED BY takes only
CREATE TABLE t (a INT) ROW FORMAT DELIMITED LINES TERMINATED BY '|';
-- fails: CAST it
CREATE TABLE t AS SELECT NULL AS a;
-- fails: the query gives the columns
CREATE TABLE t (a INT) AS SELECT 1;

-- fails: a key is never enforced
CREATE TABLE t (a INT PRIMARY KEY);
-- fails: on an external table
CREATE EXTERNAL TABLE t (a INT NOT NULL);
-- fails: this is no value for column 'a'
CREATE TABLE t (a INT DEFAULT 'x');
-- fails: CHECK takes a boolean condition
CREATE TABLE t (a INT CHECK (a + 1));
-- fails: has no primary or unique key
CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES logs (id) DISABLE);
CREATE TABLE checked (low INT, high INT, CONSTRAINT ordered CHECK (low < high));
ALTER TABLE checked CHANGE high top INT;
-- fails: ordered
INSERT INTO checked VALUES (2, 1);

-- fails: would read itself
ALTER VIEW named AS SELECT * FROM named_again;
-- fails: cannot read the temporary table
CREATE VIEW v AS SELECT * FROM scratch;
-- fails: the view names 2 columns, and its query has 1
CREATE VIEW v (a, b) AS SELECT 1;
-- fails: is not a view
CREATE OR REPLACE VIEW boats AS SELECT 1;
-- fails: is a view; use DROP VIEW
DROP TABLE named;
-- fails: is a table; use ALTER TABLE
ALTER VIEW boats RENAME TO ships;
-- fails: cannot be truncated
TRUNCATE TABLE named;

-- fails: is incompatible
ALTER TABLE boats CHANGE name name INT;
-- fails: is needed for CLUSTERED BY
ALTER TABLE boats REPLACE COLUMNS (other INT, name STRING);
-- fails: cannot be reordered
ALTER TABLE logs CHANGE line line STRING FIRST;
-- fails: cannot be dropped
ALTER TABLE logs REPLACE COLUMNS (id INT);
-- fails: cannot change its format
ALTER TABLE logs SET FILEFORMAT TEXTFILE;
-- fails: unknown table property 'absent'
ALTER TABLE logs UNSET TBLPROPERTIES ('absent');
-- fails: partition key 'berth' needs a value
ALTER TABLE boats ADD PARTITION (port = 'a');
-- fails: no value for partition key 'berth'
ALTER TABLE boats ADD PARTITION (port = 'a', berth = 'b');
-- fails: did you mean 'port'?
ALTER TABLE boats DROP PARTITION (prot = 'a');
-- fails: Partition not found
ALTER TABLE boats PARTITION (port = 'a', berth = 1) SET LOCATION '${tmp}/a';
-- fails: is not a partitioned table
SHOW PARTITIONS logs;

-- fails: is a built-in function
DROP TEMPORARY FUNCTION upper;
-- fails: unknown column 'y'
CREATE TEMPORARY MACRO m(x INT) x + y;
