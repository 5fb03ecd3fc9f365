-- Files keep the types that they were written with, and each format converts them in its own way.
CREATE EXTERNAL TABLE stored (id INT, n INT, d DOUBLE, m DECIMAL(6,2), s STRING, t TIMESTAMP, b BINARY, p STRUCT<x:INT,y:STRING>)
STORED AS ORC LOCATION '${tmp}/orc';
INSERT INTO stored VALUES
  (1, 300, 1.5, 1.50, '12', '2024-02-29 12:00:00.25', binary('ab'), named_struct('x', 1, 'y', 'one')),
  (2, -7, 2.0, 9999.99, '2024-01-31', '1969-12-31 23:00:00', binary(''), named_struct('x', 2, 'y', '22'));

CREATE EXTERNAL TABLE orc_narrower (id BIGINT, renamed TINYINT, d INT, m DECIMAL(4,1), s INT, t DATE, b STRING, p STRUCT<y:INT,z:INT>, added DATE)
STORED AS ORC LOCATION '${tmp}/orc';
SELECT * FROM orc_narrower;
SELECT id FROM orc_narrower WHERE renamed IS NULL AND added IS NULL;
CREATE EXTERNAL TABLE orc_texts (id STRING, n CHAR(2), d STRING, m STRING, s DATE, t VARCHAR(21))
STORED AS ORC LOCATION '${tmp}/orc';
SELECT * FROM orc_texts;
CREATE EXTERNAL TABLE orc_times (id BOOLEAN, n TIMESTAMP, d TIMESTAMP, m TIMESTAMP, s VARCHAR(4), t DOUBLE)
STORED AS ORC LOCATION '${tmp}/orc';
SELECT * FROM orc_times;

CREATE EXTERNAL TABLE stored_parquet STORED AS PARQUET LOCATION '${tmp}/parquet' AS SELECT * FROM stored;
CREATE EXTERNAL TABLE parquet_narrower (n TINYINT, id DECIMAL(3,1), d INT, m DOUBLE, s VARCHAR(4), b STRING, p STRUCT<z:INT,y:STRING>, added DATE)
STORED AS PARQUET LOCATION '${tmp}/parquet';
SELECT * FROM parquet_narrower;

SET orc.force.positional.evolution=false;
CREATE EXTERNAL TABLE orc_by_name (s STRING, renamed INT, id INT) STORED AS ORC LOCATION '${tmp}/orc';
SELECT * FROM orc_by_name;

CREATE EXTERNAL TABLE parquet_flags (flag BOOLEAN) STORED AS PARQUET LOCATION '${tmp}/flags';
INSERT INTO parquet_flags VALUES (true);
CREATE EXTERNAL TABLE parquet_flag_texts (flag STRING) STORED AS PARQUET LOCATION '${tmp}/flags';
SELECT * FROM parquet_flag_texts;
