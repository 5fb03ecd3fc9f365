CREATE EXTERNAL TABLE numbers (n INT) STORED AS ORC LOCATION '${tmp}/numbers';
INSERT INTO numbers VALUES (1);

CREATE EXTERNAL TABLE as_dates (n DATE) STORED AS ORC LOCATION '${tmp}/numbers';
-- fails: stored values of type int cannot be read as date
SELECT * FROM as_dates;
CREATE EXTERNAL TABLE as_parquet (n INT) STORED AS PARQUET LOCATION '${tmp}/numbers';
-- fails: numbers/000000_0: the table is stored as Parquet, but this file is an ORC file
SELECT * FROM as_parquet;

CREATE TABLE gzipped (n INT) STORED AS ORC TBLPROPERTIES ('orc.compress'='gzip');
-- fails: orc.compress cannot be 'gzip': use one of NONE, ZLIB
INSERT INTO gzipped VALUES (1);

-- fails: cannot store the type uniontype<int,string>
CREATE TABLE unions STORED AS PARQUET AS SELECT create_union(0, 1, 'a') AS u;
-- fails: a key must be a string
CREATE TABLE keyed (m MAP<INT,INT>) STORED AS AVRO;
-- fails: the Avro schema is not valid
CREATE TABLE broken STORED AS AVRO TBLPROPERTIES ('avro.schema.literal'='{"type": "record"');

CREATE TABLE required STORED AS AVRO
TBLPROPERTIES ('avro.schema.literal'='{"type": "record", "name": "r", "fields": [{"name": "n", "type": "int"}]}');
-- fails: does not allow NULL in the column n
INSERT INTO required VALUES (NULL);
