-- LOAD DATA reads and inserts the rows when they have to be sorted into partitions or buckets.
SET hive.exec.dynamic.partition.mode=nonstrict;
CREATE TABLE by_crates (plot INT, fruit STRING) PARTITIONED BY (crates INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${data}/harvest' INTO TABLE by_crates;
SHOW PARTITIONS by_crates;
SELECT * FROM by_crates ORDER BY plot;

CREATE TABLE bucketed (plot INT, fruit STRING, crates INT) PARTITIONED BY (slope STRING)
CLUSTERED BY (plot) INTO 2 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${tmp}/bucketed';
LOAD DATA LOCAL INPATH '${data}/harvest/north.csv' INTO TABLE bucketed PARTITION (slope='north');
SELECT * FROM bucketed TABLESAMPLE (BUCKET 2 OUT OF 2) ORDER BY plot;

CREATE TABLE plain (line STRING) LOCATION '${tmp}/plain';
LOAD DATA LOCAL INPATH '${data}/harvest/n*.csv' INTO TABLE plain;
LOAD DATA LOCAL INPATH '${data}/harvest/{north,south}.csv' INTO TABLE plain;
!ls ${tmp}/plain;
