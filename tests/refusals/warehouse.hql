CREATE TABLE words (word STRING);
CREATE TABLE columnar (word STRING) STORED AS ORC;
CREATE VIEW some_words AS SELECT * FROM words;
INSERT INTO columnar VALUES ('a');

-- fails: No files matching path
LOAD DATA LOCAL INPATH '${data}/harvest/w*' INTO TABLE words;
-- fails: does not match the file format of table default.columnar
LOAD DATA LOCAL INPATH '${data}/harvest/north.csv' OVERWRITE INTO TABLE columnar;
-- fails: does not match the file format of table default.words
LOAD DATA INPATH '${hiveconf:hive.metastore.warehouse.dir}/columnar' INTO TABLE words;
-- fails: which is a view
LOAD DATA LOCAL INPATH '${data}/harvest/north.csv' INTO TABLE some_words;

CREATE TABLE sealed (word STRING) TBLPROPERTIES ('immutable'='true');
INSERT INTO sealed VALUES ('first');
-- fails: immutable and has data
INSERT INTO sealed VALUES ('second');

-- fails: it is the warehouse
INSERT OVERWRITE DIRECTORY '${hiveconf:hive.metastore.warehouse.dir}/words/..' SELECT 1;
CREATE EXTERNAL TABLE inside (n INT) LOCATION '${tmp}/outer/inside';
-- fails: it holds table default.inside
INSERT OVERWRITE DIRECTORY '${tmp}/outer' SELECT 1;
-- fails: overlap
FROM words INSERT OVERWRITE DIRECTORY '${tmp}/a' SELECT * INSERT OVERWRITE DIRECTORY '${tmp}/a/b' SELECT *;
-- fails: is not empty
CREATE TABLE copied LOCATION '${data}/harvest' AS SELECT 1 AS n;

CREATE EXTERNAL TABLE days (n INT) PARTITIONED BY (day INT) LOCATION '${tmp}/days';
dfs -mkdir -p ${tmp}/days/day=monday;
-- fails: has a value that is not of type int; SET hive.msck.path.validation=skip
MSCK REPAIR TABLE days;

-- fails: which is not empty
EXPORT TABLE words TO '${data}/harvest';
-- fails: it has no _metadata file
IMPORT TABLE words FROM '${data}/harvest';
EXPORT TABLE columnar TO '${tmp}/export';
-- fails: its format differs
IMPORT TABLE words FROM '${tmp}/export';
-- fails: already has data files
IMPORT FROM '${tmp}/export';

-- fails: must be stored as ORC
ALTER TABLE words SET TBLPROPERTIES ('transactional'='true');
-- fails: not transactional
ALTER TABLE columnar COMPACT 'major';
ALTER TABLE columnar SET TBLPROPERTIES ('transactional'='true');
-- fails: cannot stop being transactional
ALTER TABLE columnar SET TBLPROPERTIES ('transactional'='false');
-- fails: cannot be transactional, because it is an external table
ALTER TABLE columnar SET TBLPROPERTIES ('EXTERNAL'='TRUE');
-- fails: rebalancing compaction is not supported
ALTER TABLE columnar COMPACT 'rebalance';
-- fails: cannot be both transactional and SORTED BY
CREATE TRANSACTIONAL TABLE ordered (n INT) CLUSTERED BY (n) SORTED BY (n) INTO 2 BUCKETS STORED AS ORC;
-- fails: without 'transactional'='true'
CREATE TABLE halfway (n INT) TBLPROPERTIES ('transactional_properties'='insert_only');
