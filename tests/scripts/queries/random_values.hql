-- A random value is drawn once for its row, wherever it is used. The answers do not depend on the draw.
CREATE TABLE tickets AS SELECT n FROM (SELECT posexplode(split(space(199), ' ')) AS (n, blank)) t;
SELECT 'sample', count(*) FROM (SELECT 1 FROM tickets ORDER BY rand() LIMIT 5) t;
SELECT 'shuffle', count(*) FROM (SELECT 1 FROM tickets DISTRIBUTE BY rand() SORT BY rand()) t;
SELECT 'ranks', count(DISTINCT r), max(r) FROM (SELECT rank() OVER (ORDER BY rand()) AS r FROM tickets) t;
SELECT 'salted join', count(*) FROM tickets a JOIN tickets b ON pmod(a.n + CAST(rand() * 200 AS INT), 200) = b.n;
CREATE TEMPORARY MACRO cancelled(x DOUBLE) x - x;
SELECT 'macro', max(abs(cancelled(rand()))) FROM tickets;
