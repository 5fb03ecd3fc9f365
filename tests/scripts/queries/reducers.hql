-- DISTRIBUTE BY sends a key to the reducer that Hive's hash picks.
CREATE TABLE numbers AS SELECT explode(array(1, 2, 3, 4, 5, 6, 7, 8)) AS k;
SET mapreduce.job.reduces=3;
CREATE TABLE spread AS SELECT k FROM numbers DISTRIBUTE BY k SORT BY k;
SELECT k, substr(INPUT__FILE__NAME, -8) FROM spread ORDER BY k;
