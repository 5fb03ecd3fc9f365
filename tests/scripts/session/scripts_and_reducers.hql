-- TRANSFORM streams more than a pipe holds, and a reducer count is the number of files.
CREATE TABLE numbers AS SELECT n FROM (SELECT posexplode(split(space(49999), ' ')) AS (n, blank)) t;
SELECT count(*), sum(n) FROM (SELECT TRANSFORM (n, repeat('x', 20)) USING 'cat' AS (n INT, filler STRING) FROM numbers) t;
SELECT TRANSFORM (n, NULL, 'c') USING 'cat' FROM numbers WHERE n = 7;
SELECT TRANSFORM (n, array(n, 1), map('k', n)) USING 'cat' AS (a, b, c) FROM numbers WHERE n = 7;
SELECT TRANSFORM (n, n + 1) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' USING 'tr , :' AS (pair) FROM numbers WHERE n = 7;
SET report.title=weekly;
SELECT TRANSFORM (n) USING 'sh -c "cat >/dev/null && printenv report_title"' AS (title) FROM numbers WHERE n = 7;
SELECT TRANSFORM (n) USING 'echo started' AS (word) FROM numbers WHERE n < 0;

SET mapreduce.job.reduces=3;
CREATE TABLE dealt AS SELECT n FROM numbers WHERE n < 8 DISTRIBUTE BY n SORT BY n DESC;
SELECT count(DISTINCT INPUT__FILE__NAME), count(*) FROM dealt;
CREATE TABLE grouped AS SELECT n % 100 AS k, count(*) AS c FROM numbers GROUP BY n % 100;
SELECT count(DISTINCT INPUT__FILE__NAME), sum(c) FROM grouped;
SET hive.merge.tezfiles=true;
CREATE TABLE merged AS SELECT n FROM numbers WHERE n < 8 DISTRIBUTE BY n;
SELECT count(DISTINCT INPUT__FILE__NAME), count(*) FROM merged;
