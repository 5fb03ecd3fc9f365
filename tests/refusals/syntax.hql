-- fails: did you mean 'SELECT'?
SELEC 1;
-- fails: expected an expression, found 'FROM'
SELECT a, FROM t;
-- fails: expected ')', found the end of the statement
SELECT (1 + 2;
-- fails: expected END
SELECT CASE WHEN TRUE THEN 1 FROM t;
-- fails: needs backticks: `order`
CREATE TABLE t (order INT);
-- fails: typographic quotation mark
SELECT ‘a’;
-- fails: the variable 'day' is not defined
SELECT ${day};
-- fails: unknown type 'strng'; did you mean 'STRING'?
CREATE TABLE t (a strng);
-- fails: the precision of a DECIMAL must be from 1 to 38
SELECT CAST(1 AS DECIMAL(39, 0));
-- fails: PARTITIONED BY is out of place
CREATE TABLE t (a INT) STORED AS ORC PARTITIONED BY (b INT);
-- fails: put this operand in parentheses
SELECT 1 LIMIT 1 UNION ALL SELECT 2;
-- fails: Hive has no NATURAL JOIN
SELECT * FROM a NATURAL JOIN b;
-- fails: a string needs quotes
ALTER TABLE t ADD PARTITION (day = monday);
-- fails: the first of two WHEN MATCHED clauses needs an AND condition
MERGE INTO t USING u ON TRUE WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET a = 1;
-- fails: CREATE INDEX is not supported
CREATE INDEX i ON TABLE t (a) AS 'COMPACT';
-- fails: GRANT is not supported
GRANT SELECT ON TABLE t TO USER ann;
-- fails: (STORED BY) is not supported
CREATE TABLE t (a INT) STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler';
-- fails: ALTER TABLE ... ARCHIVE is not supported
ALTER TABLE t ARCHIVE PARTITION (a = 1);
-- fails: the partitioned table function 'noop' is not supported
SELECT * FROM noop(ON t PARTITION BY a);
