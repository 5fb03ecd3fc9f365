-- Partitions are chosen by the values of their keys, in the keys' types.
CREATE TABLE tides (height INT) PARTITIONED BY (day DATE, gauge INT);
ALTER TABLE tides ADD PARTITION (day='2024-1-5', gauge='02') PARTITION (day=DATE '2024-01-20', gauge=10)
  PARTITION (day='2024-02-01', gauge=9) PARTITION (day='2024-02-01', gauge='-1');
SHOW PARTITIONS tides;
ALTER TABLE tides DROP PARTITION (gauge > 9), PARTITION (day < '2024-01-10', gauge = 2);
ALTER TABLE tides DROP PARTITION (gauge = 77);
SHOW PARTITIONS tides;

CREATE TABLE notes (body STRING) PARTITIONED BY (author STRING);
INSERT INTO notes VALUES ('one', 'ann'), ('two', 'abe'), ('three', NULL), ('four', 'bo');
ALTER TABLE notes DROP PARTITION (author LIKE 'an%');
ALTER TABLE notes DROP PARTITION (author = '__HIVE_DEFAULT_PARTITION__');
SELECT * FROM notes ORDER BY author;

CREATE TABLE kept LIKE notes;
ALTER TABLE kept EXCHANGE PARTITION (author='bo') WITH TABLE notes;
ALTER TABLE kept PARTITION (author='bo') RENAME TO PARTITION (author='cy');
SELECT * FROM kept;
TRUNCATE TABLE notes PARTITION (author='abe');
SHOW PARTITIONS notes;
SELECT count(*) FROM notes;

ALTER TABLE kept ADD COLUMNS (stars INT);
DESCRIBE kept PARTITION (author='cy');
ALTER TABLE kept CHANGE body body VARCHAR(2) COMMENT 'Cut short' CASCADE;
DESCRIBE kept PARTITION (author='cy');
ALTER TABLE tides PARTITION COLUMN (gauge STRING);
DESCRIBE tides;
