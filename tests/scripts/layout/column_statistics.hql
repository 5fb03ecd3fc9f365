-- The statistics that ANALYZE gathers for each kind of column.
SET hive.stats.column.autogather=false;
CREATE TABLE kinds (i INT, s STRING, f FLOAT, m DECIMAL(5,2), d DATE, t TIMESTAMP, o BOOLEAN, b BINARY);
INSERT INTO kinds VALUES
  (1, 'héllo', 1.1, 1.50, '2020-01-01', '2020-01-01 01:02:03.5', true, 'ab'),
  (-7, 'ab', 2.5, 20, '2021-03-04', '2020-01-02 00:00:00', false, 'abcd'),
  (1, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
ANALYZE TABLE kinds COMPUTE STATISTICS FOR COLUMNS;
DESCRIBE FORMATTED kinds i;
DESCRIBE FORMATTED kinds s;
DESCRIBE FORMATTED kinds f;
DESCRIBE FORMATTED kinds m;
DESCRIBE FORMATTED kinds d;
DESCRIBE FORMATTED kinds t;
DESCRIBE FORMATTED kinds o;
DESCRIBE FORMATTED kinds b;
SHOW TBLPROPERTIES kinds('numRows');
