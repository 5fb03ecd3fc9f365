-- What delimited text makes of unusual fields, nested values, timestamp patterns, encodings, headers and footers.
CREATE EXTERNAL TABLE fields (i TINYINT, d DOUBLE, m DECIMAL(5,2), b BOOLEAN, day DATE, ts TIMESTAMP, bin BINARY, c CHAR(3))
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '${data}/lenient_fields';
SELECT i, d, m, b, day, ts, hex(bin), c FROM fields;

CREATE EXTERNAL TABLE rest (first_field STRING, other_fields STRING)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
WITH SERDEPROPERTIES ('field.delim'='124', 'serialization.last.column.takes.rest'='true')
LOCATION '${data}/nested_oddities';
SELECT * FROM rest;

CREATE EXTERNAL TABLE nested (id INT, xs ARRAY<STRING>, kv MAP<STRING,INT>, st STRUCT<a:STRING,n:INT>, u UNIONTYPE<INT,STRING>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':'
LOCATION '${data}/nested_oddities';
SELECT * FROM nested;

CREATE EXTERNAL TABLE moments (id INT, ts TIMESTAMP)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
WITH SERDEPROPERTIES ('field.delim'='|', 'timestamp.formats'='millis,dd/MM/yyyy HH:mm,MMM d\\, yyyy,iso8601,rfc1123')
LOCATION '${data}/timestamp_spellings';
SELECT * FROM moments;

CREATE EXTERNAL TABLE people (name STRING, town STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073'
LOCATION '${data}/latin1_names'
TBLPROPERTIES ('serialization.encoding'='ISO-8859-1', 'skip.header.line.count'='1', 'skip.footer.line.count'='1');
SELECT * FROM people;

CREATE TABLE long_delimiter (id INT, xs ARRAY<STRING>, kv MAP<STRING,INT>)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe'
WITH SERDEPROPERTIES ('field.delim'='<>', 'collection.delim'='+', 'mapkey.delim'='=') LOCATION '${tmp}/long_delimiter';
INSERT INTO long_delimiter SELECT id, xs, kv FROM nested;
dfs -cat ${tmp}/long_delimiter/*;
SELECT * FROM long_delimiter;

SELECT CAST(2e23 AS STRING), CAST(123456792 AS FLOAT), 1e-5, pow(2, 62), pow(2, -44), array(1.50, 100.00);
SELECT CAST('2020-01-01T10:00:00Z' AS TIMESTAMP), CAST('2020-01-01 10:00:00.1234567891 +02:00' AS TIMESTAMP),
  CAST('2020-02-30' AS TIMESTAMP), CAST('2020-1-1 x' AS DATE), CAST(' 7.9 ' AS INT);
SELECT hash(CAST('é' AS VARCHAR(3))), hash(-1234567890123.50), hash(TIMESTAMP '1969-01-01 00:00:00.5'),
  hash(TIMESTAMP '1000-01-01 00:00:00'), hash(INTERVAL '1' DAY);
SELECT murmur_hash('aé'), murmur_hash(1.5D), murmur_hash(CAST(1.5 AS FLOAT)), murmur_hash(-128.00), murmur_hash(7S),
  murmur_hash(7L), murmur_hash(TIMESTAMP '1969-01-01 00:00:00.5'), murmur_hash(binary('abc')), murmur_hash(map(1, 2));
