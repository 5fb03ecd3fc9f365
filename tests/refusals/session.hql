-- fails: it takes a whole number
SET hive.exec.reducers.max=many;
-- fails: one of strict, nonstrict
SET hive.exec.dynamic.partition.mode=lax;
-- fails: unknown time zone
SET hive.local.time.zone=Mars/Olympus;
-- fails: cannot be set
SET env:HOME=/;
-- fails: once it has started
SET hive.metastore.warehouse.dir=${tmp}/elsewhere;
SET hivevar:circle=${circle};
-- fails: in a circle
SELECT '${circle}';
-- fails: cannot read
source ${tmp}/absent.hql;
-- fails: cannot add
ADD FILE ${tmp}/absent.py;
-- fails: exit status: 1
!false;

dfs -mkdir ${tmp}/folder;
-- fails: No such file or directory
dfs -cat ${tmp}/absent*;
-- fails: Is a directory
dfs -rm ${tmp}/folder;
-- fails: lies inside it
dfs -cp ${tmp}/folder ${tmp}/folder/inner;
-- fails: dfs -chown is not supported
dfs -chown nobody ${tmp}/folder;
-- fails: cannot remove
dfs -rm -r ${hiveconf:hive.metastore.warehouse.dir};

CREATE TABLE plain AS SELECT 1 AS n;
-- fails: did you mean 'plain'
SELECT * FROM plian;
-- fails: needs a full transactional table
DELETE FROM plain;
-- fails: out of paper
INSERT OVERWRITE TABLE plain SELECT TRANSFORM (n) USING 'sh -c "cat && echo out of paper >&2 && exit 3"' AS (n INT) FROM plain;
-- fails: cannot start the script
SELECT TRANSFORM (n) USING 'no-such-program' FROM plain;
-- fails: EXPLAIN AST or REWRITE
EXPLAIN AST SELECT * FROM plain;
CREATE TABLE second (n INT NOT NULL);
-- fails: NOT NULL
FROM plain INSERT OVERWRITE TABLE plain SELECT n + 1 INSERT INTO second SELECT NULL;
SELECT assert_true(n = 1) FROM plain;
-- fails: cannot unpack the archive
ADD ARCHIVE ${data}/book_titles.csv;
