-- MSCK reads numbers and keys however they are spelled, and repairs only what it is asked to.
CREATE EXTERNAL TABLE logs (line STRING) PARTITIONED BY (month INT, site STRING) LOCATION '${tmp}/logs';
dfs -mkdir -p ${tmp}/logs/month=01/site=north;
dfs -mkdir -p ${tmp}/logs/MONTH=2/site=south/deeper;
dfs -mkdir -p ${tmp}/logs/_temporary;
dfs -put ${data}/harvest/north.csv ${tmp}/logs/month=01/site=north;
MSCK TABLE logs;
MSCK REPAIR TABLE logs;
SELECT month, site, count(*) FROM logs WHERE month = 1 GROUP BY month, site;

dfs -mv ${tmp}/logs/month=01 ${tmp}/logs/month=3;
MSCK REPAIR TABLE logs DROP PARTITIONS;
SHOW PARTITIONS logs;
dfs -mkdir ${tmp}/logs/notes;
SET hive.msck.path.validation=skip;
MSCK REPAIR TABLE logs ADD PARTITIONS;
