CREATE TABLE trips (id INT, stops ARRAY<STRING>) PARTITIONED BY (route STRING);
CREATE TABLE ids (id INT);
INSERT INTO ids VALUES (1), (2), (3);
CREATE VIEW recent AS SELECT id FROM trips;
CREATE EXTERNAL TABLE theirs (id INT) LOCATION '${tmp}/theirs';

-- fails: did you mean 'id'?
ANALYZE TABLE trips COMPUTE STATISTICS FOR COLUMNS idd;
-- fails: only primitive types have statistics
ANALYZE TABLE trips COMPUTE STATISTICS FOR COLUMNS stops;
-- fails: not supported for partition columns
ANALYZE TABLE trips COMPUTE STATISTICS FOR COLUMNS route;
-- fails: Partition not found
ANALYZE TABLE trips PARTITION (route='nowhere') COMPUTE STATISTICS;
-- fails: is a view
ANALYZE TABLE recent COMPUTE STATISTICS;
-- fails: set hive.concatenate.external.table=true
ALTER TABLE theirs CONCATENATE;

CREATE TABLE retyped (id STRING) STORED AS SEQUENCEFILE;
INSERT INTO retyped VALUES ('1');
INSERT INTO retyped VALUES ('two');
SET hive.metastore.disallow.incompatible.col.type.changes=false;
ALTER TABLE retyped CHANGE id id INT;
-- fails: would lose what they hold
ALTER TABLE retyped CONCATENATE;

SET hive.exec.max.dynamic.partitions=2;
-- fails: more than 2 dynamic partitions; raise hive.exec.max.dynamic.partitions
INSERT INTO trips SELECT id, NULL, id FROM ids;
SET hive.exec.max.dynamic.partitions=10;
SET hive.exec.max.created.files=2;
-- fails: more than 2 files; raise hive.exec.max.created.files
INSERT INTO trips SELECT id, NULL, id FROM ids;

SET hive.exec.memory.limit=100KB;
-- fails: raise hive.exec.memory.limit
SELECT size(collect_list(n)) FROM (SELECT posexplode(split(space(100000), ' ')) AS (n, blank)) spaces;
