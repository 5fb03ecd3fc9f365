CREATE TABLE t (i INT, b BIGINT, m DECIMAL(5,2), s STRING, day DATE, ts TIMESTAMP, a ARRAY<INT>, p STRUCT<x:INT,y:INT>);
CREATE TABLE swapped (p STRUCT<y:INT,x:INT>);

-- fails: hive.strict.timestamp.conversion
SELECT CAST(b AS TIMESTAMP) FROM t;
-- fails: hive.strict.timestamp.conversion
SELECT ts > 0 FROM t;
-- fails: cannot convert array<int> to string
SELECT CAST(a AS STRING) FROM t;
-- fails: their fields have other names
INSERT INTO swapped SELECT p FROM t;
-- fails: cannot compare date with int
SELECT day = i FROM t;
-- fails: + cannot be applied to string and interval_day_time
SELECT s + INTERVAL '1' DAY FROM t;
-- fails: 'soon' is not a valid amount
SELECT day + INTERVAL 'soon' DAY FROM t;
-- fails: its results have no common type: int and boolean
SELECT if(i > 0, i, true) FROM t;
-- fails: the struct has no field z: its fields are x, y
SELECT p.z FROM t;
-- fails: wrong number of arguments for sqrt
SELECT sqrt(1, 2);
-- fails: argument 2 of round must be a constant
SELECT round(m, i) FROM t;
-- fails: argument 1 of sum must be a number, not date
SELECT sum(day) FROM t;
-- fails: a percentile must be from 0 to 1
SELECT percentile(i, 50) FROM t;
-- fails: DISTINCT in corr is not supported
SELECT corr(DISTINCT i, b) FROM t;
-- fails: sum does not take WITHIN GROUP
SELECT sum(i) WITHIN GROUP (ORDER BY b) FROM t;
-- fails: rank needs an OVER clause
SELECT rank() FROM t;
-- fails: argument 1 of explode must be an array or a map
SELECT explode(s) FROM t;

SET hive.strict.checks.type.safety=true;
-- fails: comparing bigint with string may lose digits
SELECT b = s FROM t;
