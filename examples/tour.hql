-- A bicycle-hire warehouse, from delimited files to reports. Run it from the repository's root, as often as you like.
CREATE DATABASE IF NOT EXISTS tour;
USE tour;

-- Delimited files are loaded as they are, and given types when they are read.
CREATE TABLE IF NOT EXISTS stations (station_id INT, name STRING, district STRING, docks INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
TBLPROPERTIES ('skip.header.line.count' = '1');
LOAD DATA LOCAL INPATH 'examples/data/stations.csv' OVERWRITE INTO TABLE stations;

CREATE TABLE IF NOT EXISTS raw_rides (
  ride_id BIGINT, started TIMESTAMP, station_id INT, minutes INT, fare DECIMAL(6,2), tags ARRAY<STRING>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',';
LOAD DATA LOCAL INPATH 'examples/data/rides.txt' OVERWRITE INTO TABLE raw_rides;

-- ORC, with a partition for each day that the rows have.
CREATE TABLE IF NOT EXISTS rides (ride_id BIGINT, station_id INT, minutes INT, fare DECIMAL(6,2), tags ARRAY<STRING>)
PARTITIONED BY (day DATE) STORED AS ORC;
INSERT OVERWRITE TABLE rides PARTITION (day)
SELECT ride_id, station_id, minutes, fare, tags, to_date(started) FROM raw_rides;
SHOW PARTITIONS rides;

-- One bicycle was never docked. Rewrite its day, from that day's own rows.
SET hivevar:bad_day=2025-06-02;
INSERT OVERWRITE TABLE rides PARTITION (day = '${bad_day}')
SELECT ride_id, station_id, minutes, fare, tags FROM rides WHERE day = '${bad_day}' AND minutes < 600;

-- Parquet, partitioned by district.
CREATE TABLE IF NOT EXISTS takings (station STRING, rides BIGINT, fares DECIMAL(12,2))
PARTITIONED BY (district STRING) STORED AS PARQUET;
INSERT OVERWRITE TABLE takings PARTITION (district)
SELECT s.name, count(*), sum(r.fare), s.district
FROM rides r JOIN stations s ON r.station_id = s.station_id
GROUP BY s.name, s.district;

SET hive.cli.print.header=true;
SET hive.resultset.use.unique.column.names=false;

SELECT day, count(*) AS rides, round(avg(minutes), 1) AS mean_minutes, sum(fare) AS fares
FROM rides GROUP BY day ORDER BY day;

SELECT district, station, fares, rank() OVER (PARTITION BY district ORDER BY fares DESC) AS place
FROM takings ORDER BY district, place;

SELECT tag, count(*) AS rides, sort_array(collect_set(station_id)) AS stations
FROM rides LATERAL VIEW explode(tags) t AS tag
GROUP BY tag ORDER BY rides DESC, tag;
