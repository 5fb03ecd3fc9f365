-- OpenCSV's handling of odd quotes, JSON values of another type than their column, and how both are written.
CREATE EXTERNAL TABLE quirks (a STRING, b STRING, c INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
LOCATION '${data}/csv_quirks';
DESCRIBE quirks;
SELECT array(a, b, c) FROM quirks;

CREATE TABLE escaped (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
WITH SERDEPROPERTIES ('escapeChar'='\\', 'quoteChar'="'", 'separatorChar'='\t') LOCATION '${tmp}/escaped';
INSERT INTO escaped VALUES ('a\\b"c\'d', NULL);
dfs -cat ${tmp}/escaped/*;
SELECT * FROM escaped;

CREATE EXTERNAL TABLE loose (id INT, n INT, s STRING, b BOOLEAN, m DECIMAL(5,2), raw STRING, kv MAP<INT,DATE>)
STORED AS JSONFILE LOCATION '${data}/json_values';
SELECT * FROM loose;

CREATE TABLE spelled (
  hundred DECIMAL(20,10), tiny DECIMAL(20,10), plain DECIMAL(5,2), f FLOAT, d DOUBLE, bin BINARY, c CHAR(3),
  kv MAP<INT,DATE>, s STRING, st STRUCT<Upper:TIMESTAMP>
) STORED AS JSONFILE LOCATION '${tmp}/spelled';
INSERT INTO spelled SELECT 100, 0.00000001, 12.5, 1e10, CAST('NaN' AS DOUBLE), binary('a'), 'a',
  map(1, DATE '2020-01-01'), '\001é/"', named_struct('upper', TIMESTAMP '2020-01-01 00:00:00.5');
dfs -cat ${tmp}/spelled/*;
SELECT hundred, tiny, plain, f, d, bin, c, kv, st FROM spelled;
