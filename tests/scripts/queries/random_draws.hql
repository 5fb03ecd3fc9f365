-- differs from Hive: it draws a random value anew wherever its plan names it, so its answers contradict each other.
CREATE TABLE tickets AS SELECT n FROM (SELECT posexplode(split(space(199), ' ')) AS (n, blank)) t;
SELECT 'in', count(*) FROM tickets WHERE CAST(rand() * 200 AS INT) IN (SELECT n FROM tickets);
SELECT 'all', count(*) FROM tickets WHERE CAST(rand() * 2 AS INT) = ALL (SELECT n FROM tickets WHERE n < 2);
SELECT 'correlated', count(*) FROM (SELECT rand() * 100 AS r FROM tickets) o WHERE (SELECT count(*) FROM tickets t WHERE t.n < o.r) = ceil(r);
SELECT 'sampled', count(*) FROM (SELECT n FROM tickets ORDER BY rand() LIMIT 20) o WHERE (SELECT count(*) FROM tickets t WHERE t.n < o.n) = n;
SELECT 'nullif', count(*) FROM tickets WHERE nullif(CAST(rand() * 2 AS INT), 0) = 0;
SELECT 'halves', round(sum(1 / size), 6) FROM (SELECT count(*) OVER (PARTITION BY CAST(rand() * 2 AS INT)) AS size FROM tickets) t;
SELECT 'first key', max(a) < 0.4, max(b) > 0.4 FROM (SELECT rand() AS a, rand() AS b FROM tickets ORDER BY a LIMIT 30) t;
SELECT 'second key', max(a) > 0.4, max(b) < 0.4 FROM (SELECT rand() AS a, rand() AS b FROM tickets ORDER BY b LIMIT 30) t;
