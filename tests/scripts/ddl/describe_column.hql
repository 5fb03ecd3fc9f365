-- DESCRIBE of a column also tells which of the table's statistics are accurate.
SET hive.stats.column.autogather=true;
CREATE TABLE berths (side STRING, pier STRUCT<n:INT>);
DESCRIBE berths side;
DESCRIBE berths pier;
CREATE TABLE boats (n INT, name STRING);
INSERT INTO boats VALUES (1, 'Tern');
DESCRIBE boats n;
CREATE TABLE trips (n INT) PARTITIONED BY (day STRING);
DESCRIBE trips n;
