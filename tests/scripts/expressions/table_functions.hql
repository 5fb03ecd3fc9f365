-- Table functions over columns, with empty and NULL collections.
CREATE TABLE t (n INT, words ARRAY<STRING>, tags MAP<STRING,INT>) STORED AS ORC;
INSERT INTO t SELECT stack(3, 1, array('a', 'b'), map('k', 1), 2, array(), map('x', 2, 'y', 3), 3);
SELECT n, pos, word FROM t LATERAL VIEW OUTER posexplode(words) w AS pos, word;
SELECT explode(tags) FROM t;
SELECT n, a, b FROM t LATERAL VIEW stack(2, n, 'first', n * 10) s AS a, b;
SELECT n, p.* FROM t LATERAL VIEW inline(array(named_struct('x', n, 'y', words[0]), named_struct('x', 0, 'y', 'z'))) p;
SELECT replicate_rows(CAST(n - 1 AS BIGINT), n) FROM t;
