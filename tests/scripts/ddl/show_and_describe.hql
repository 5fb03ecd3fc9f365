-- The layouts and column names of SHOW and DESCRIBE, which programs parse.
CREATE DATABASE harbour COMMENT 'It\'s wet' LOCATION '${tmp}/harbour' MANAGEDLOCATION '${tmp}/managed'
WITH DBPROPERTIES ('tide'='high', 'berths'='9');
CREATE TABLE harbour.calls (
  ship STRING COMMENT 'Name on the hull',
  cargo STRUCT<Tons:INT, holds:ARRAY<MAP<STRING, INT>>> COMMENT 'First line\nsecond line',
  a_name_that_is_longer_than_its_cell VARCHAR(5))
PARTITIONED BY (day STRING COMMENT 'Of arrival', berth INT) TBLPROPERTIES ('checked'='yes');
CREATE EXTERNAL TABLE harbour.call_log (line STRING) STORED AS JSONFILE;
CREATE VIEW harbour.ships AS SELECT ship FROM harbour.calls;
ALTER TABLE harbour.calls ADD PARTITION (day='mon', berth=10) PARTITION (berth='09', day='mon') PARTITION (day='a/b', berth=1);

SET hive.cli.print.header=true;
SHOW DATABASES LIKE 'har%';
SHOW CREATE DATABASE harbour;
SHOW TABLES IN harbour;
SHOW TABLES FROM harbour LIKE 'CALL_';
SHOW TABLES IN harbour WHERE table_type = 'EXTERNAL_TABLE';
SHOW EXTENDED TABLES IN harbour;
SHOW VIEWS IN harbour;
SHOW COLUMNS IN calls IN harbour;
USE harbour;
SHOW SORTED COLUMNS FROM calls LIKE 'ship|*go|d.y';
SHOW TBLPROPERTIES calls('checked');
SHOW TBLPROPERTIES calls('absent');
SHOW PARTITIONS calls;
SHOW PARTITIONS calls PARTITION (berth='009');
SHOW PARTITIONS calls WHERE berth > 5 ORDER BY berth LIMIT 1;
SHOW FUNCTIONS LIKE 'xpath_s%';
DESCRIBE calls;
DESCRIBE calls PARTITION (day='mon', berth=9);
DESCRIBE call_log;
DESCRIBE calls cargo;
DESCRIBE calls cargo.holds.$elem$.$key$;
DESCRIBE FUNCTION no_such_function;
