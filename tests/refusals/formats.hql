CREATE TABLE words (word STRING) LOCATION '${tmp}/words';
INSERT INTO words VALUES ('plain text');
CREATE TABLE blocks (word STRING) STORED AS SEQUENCEFILE LOCATION '${tmp}/blocks';
INSERT INTO blocks VALUES ('in a container');

CREATE EXTERNAL TABLE text_as_rc (word STRING) STORED AS RCFILE LOCATION '${tmp}/words';
-- fails: words/000000_0: the table is stored as an RCFile, but this file is of another format
SELECT * FROM text_as_rc;
CREATE EXTERNAL TABLE blocks_as_text (word STRING) LOCATION '${tmp}/blocks';
-- fails: the table is stored as text, but this file is a SequenceFile
SELECT count(*) FROM blocks_as_text;
CREATE EXTERNAL TABLE text_as_json (word STRING) STORED AS JSONFILE LOCATION '${tmp}/words';
-- fails: the line 'plain text' is not one JSON object
SELECT count(*) FROM text_as_json;

CREATE EXTERNAL TABLE unknown (word STRING) ROW FORMAT SERDE 'com.example.OwnSerDe' LOCATION '${tmp}/words';
DESCRIBE unknown;
-- fails: the SerDe com.example.OwnSerDe is not supported
SELECT * FROM unknown;

CREATE EXTERNAL TABLE two_groups (word STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
WITH SERDEPROPERTIES ('input.regex'='(.*) (.*)') LOCATION '${tmp}/words';
-- fails: input.regex has 2 groups, but the table has 1 columns
SELECT * FROM two_groups;
-- fails: output.format.string
INSERT INTO two_groups VALUES ('x');

CREATE TABLE binary_lines (n INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe';
-- fails: would break apart in a text file
INSERT INTO binary_lines VALUES (10);
CREATE TABLE cells (bytes BINARY) STORED AS RCFILE;
-- fails: column bytes has an empty BINARY
INSERT INTO cells SELECT binary('');

ALTER TABLE words SET TBLPROPERTIES ('serialization.encoding'='EBCDIC');
-- fails: the encoding EBCDIC is not supported
SELECT * FROM words;
SET hive.exec.compress.output=true;
SET mapreduce.output.fileoutputformat.compress.codec=com.hadoop.compression.lzo.LzopCodec;
-- fails: the compression codec com.hadoop.compression.lzo.LzopCodec is not supported
INSERT INTO blocks VALUES ('x');
