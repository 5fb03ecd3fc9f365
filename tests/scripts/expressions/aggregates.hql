-- Every aggregate over no rows, NULLs, extreme values and distinct values.
CREATE TABLE t (g STRING, i INT, d DOUBLE, m DECIMAL(7,2), w DECIMAL(38,0), s STRING);
INSERT INTO t VALUES
  ('a', 1, 0.5, 1.25, 99999999999999999999999999999999999999, '3'), ('a', 1, CAST('NaN' AS DOUBLE), 1.25, 1, 'x'),
  ('a', 4, -1, 0.01, NULL, NULL), ('b', NULL, CAST('-Infinity' AS DOUBLE), NULL, 5, 'y'),
  ('c', 7, 2, -3.10, -5, '1.5'), ('c', 9, 8, 2.00, 5, '1.5');
SELECT g, count(*), count(i), sum(i), sum(d), sum(m), sum(w), sum(s), avg(i), avg(m), avg(s), min(d), max(d), min(s)
FROM t GROUP BY g ORDER BY g;
SELECT g, count(DISTINCT i), count(DISTINCT i, s), sum(DISTINCT i), sum(DISTINCT m), avg(DISTINCT m), approx_distinct(s)
FROM t GROUP BY g ORDER BY g;
SELECT g, collect_list(i), collect_set(m), collect_set(struct(i, m)), max(struct(i, s)), min(array(s, g)), max(i > 2)
FROM t GROUP BY g ORDER BY g;
SELECT g, var_pop(i), var_samp(i), stddev(m), stddev_samp(i), covar_pop(i, m), covar_samp(i, m), corr(i, m),
  regr_slope(m, i), regr_intercept(m, i), regr_r2(m, i), regr_count(m, i), regr_avgx(m, i), regr_avgy(m, i), regr_sxx(m, i)
FROM t GROUP BY g ORDER BY g;
SELECT percentile(i, 0.3), percentile(i, array(0, 0.9)), percentile_approx(m, array(0.1, 0.75), 3), histogram_numeric(i, 3),
  percentile_cont(0.3) WITHIN GROUP (ORDER BY i DESC), percentile_disc(0.3) WITHIN GROUP (ORDER BY m) FROM t;
SELECT rank(4) WITHIN GROUP (ORDER BY i), dense_rank(5) WITHIN GROUP (ORDER BY i),
  percent_rank(4) WITHIN GROUP (ORDER BY i DESC), cume_dist(1, 'a') WITHIN GROUP (ORDER BY i NULLS FIRST, g) FROM t;
SELECT ngrams(sentences('to be or not to be'), 2, 1), context_ngrams(array('to', g), array('to', NULL), 2) FROM t;
SELECT count(*), sum(i), sum(m), avg(d), max(d), collect_set(i), percentile(i, 0.5), histogram_numeric(i, 2), var_pop(i)
FROM t WHERE g = 'none';
