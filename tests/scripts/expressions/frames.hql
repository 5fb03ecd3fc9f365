-- Aggregates over moving and growing frames, and values from other rows.
CREATE TABLE t (n INT, d DOUBLE, m DECIMAL(5,1), s STRING);
INSERT INTO t VALUES (1, 0.1, 1.0, NULL), (2, 0.2, NULL, 'a'), (3, 0.7, 2.5, NULL), (4, NULL, 2.5, 'b'), (5, 1.1, -4.0, 'a'),
  (6, 0.3, 0.1, NULL);
SELECT n, sum(d) OVER w, avg(d) OVER w, sum(m) OVER w, avg(m) OVER w, min(d) OVER w, max(s) OVER w, count(s) OVER w
FROM t WINDOW w AS (ORDER BY n ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) ORDER BY n;
SELECT n, collect_list(s) OVER w, collect_set(m) OVER w, round(stddev(d) OVER w, 9), round(corr(n, d) OVER w, 9),
  percentile(n, 0.5) OVER w, max(struct(s, n)) OVER w
FROM t WINDOW w AS (ORDER BY n ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) ORDER BY n;
SELECT n, collect_set(s) OVER (ORDER BY n), sum(DISTINCT m) OVER (), count(DISTINCT s) OVER (), avg(DISTINCT m) OVER ()
FROM t ORDER BY n;
SELECT n, last_value(s, true) OVER (ORDER BY n), first_value(s) IGNORE NULLS OVER (ORDER BY n),
  first_value(s, true) OVER (ORDER BY n ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING),
  lag(s, 2, 'none') OVER (ORDER BY n), lead(m, 1, n) OVER (ORDER BY n), lag(n, 0) OVER (ORDER BY n)
FROM t ORDER BY n;
