-- An export holds a table's definition and files, and can be imported whole, by partition or in place.
CREATE TABLE picked (plot INT, fruit STRING, crates INT) PARTITIONED BY (slope STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${data}/harvest/north.csv' INTO TABLE picked PARTITION (slope='north');
LOAD DATA LOCAL INPATH '${data}/harvest/south.csv' INTO TABLE picked PARTITION (slope='a/b');
ALTER TABLE picked ADD PARTITION (slope='bare');
EXPORT TABLE picked TO '${tmp}/all';
!ls ${tmp}/all;

IMPORT TABLE whole FROM '${tmp}/all';
SHOW PARTITIONS whole;
SELECT * FROM whole ORDER BY plot;
IMPORT TABLE part PARTITION (slope='north') FROM '${tmp}/all';
SELECT count(*) FROM part;
IMPORT EXTERNAL TABLE in_place FROM '${tmp}/all';
SELECT count(*) FROM in_place;
DROP TABLE in_place;
!ls ${tmp}/all/slope=north;

SET hive.support.concurrency=true;
SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
CREATE TABLE lockers (locker INT) STORED AS ORC TBLPROPERTIES ('transactional'='true');
INSERT INTO lockers VALUES (1), (2), (3);
DELETE FROM lockers WHERE locker = 2;
EXPORT TABLE lockers TO '${tmp}/lockers';
IMPORT TABLE copied FROM '${tmp}/lockers';
DELETE FROM copied WHERE locker = 3;
SELECT * FROM copied;
