-- A view keeps its meaning from another database, and when its tables gain columns.
CREATE DATABASE a;
CREATE DATABASE b;
CREATE TABLE b.items (id INT, label STRING);
USE a;
CREATE TABLE items (id INT, label STRING);
CREATE TABLE prices (item INT, price DECIMAL(5,2));
INSERT INTO items VALUES (1, 'rope'), (2, 'tar');
INSERT INTO prices VALUES (1, 2.5), (2, 4);
CREATE VIEW priced AS SELECT label, price FROM items JOIN prices ON id = item;
CREATE VIEW everything AS WITH c AS (SELECT * FROM items) SELECT * FROM c;
CREATE VIEW renamed (number COMMENT 'From one', twice) AS SELECT id, id * 2 FROM items;
CREATE VIEW by_label PARTITIONED ON (label) AS SELECT * FROM items;
ALTER VIEW by_label ADD PARTITION (label='rope');
ALTER TABLE prices ADD COLUMNS (label STRING);
ALTER TABLE items ADD COLUMNS (weight INT);

USE b;
SELECT * FROM a.priced ORDER BY price;
SELECT * FROM a.everything ORDER BY id;
SELECT twice, number FROM a.renamed ORDER BY number;
SHOW CREATE TABLE a.priced;
SHOW CREATE TABLE a.renamed;
SHOW CREATE TABLE a.by_label;
SHOW PARTITIONS a.by_label;
DESCRIBE a.renamed;

ALTER VIEW a.priced AS SELECT count(*) AS n FROM items;
ALTER VIEW a.priced RENAME TO b.counted;
USE a;
SELECT * FROM b.counted;
DROP TABLE IF EXISTS renamed;
SHOW VIEWS;
