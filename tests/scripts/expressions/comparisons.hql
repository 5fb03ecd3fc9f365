-- Comparisons across types, IN, BETWEEN, and the functions that choose among their arguments.
CREATE TABLE t (i INT, f FLOAT, d DOUBLE, w DECIMAL(38,0), x DECIMAL(38,30), s STRING, c CHAR(4), day DATE);
INSERT INTO t VALUES (1, 0.1, CAST('NaN' AS DOUBLE), 1, 1.4, '1.0', 'ab', '2024-01-01'),
  (2, 2, 0, 2, 2, 'x', 'abc', '2024-01-02'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
SELECT i = '1', i < '1.5', i = 'x', i = 1.0, i < 1.5, i = 4294967297, f = 0.1, f = 0.1D, d = d, d > 1e308, -d = 0 FROM t;
SELECT w = x, w < x, s = 1, s = i, s > '1', c = 'ab  ', c = 'abcde', day = '2024-01-01', day > TIMESTAMP '2024-01-01 00:00:01',
  i <=> NULL FROM t;
SELECT i IN (1, 3), i IN (1, NULL), i NOT IN (1, NULL), i IN ('1', 'x'), i IN (1.5, 2), s IN (1, 'x'), c IN ('ab ', 'z'),
  i IN (w, 5), i IN (1, 5, 6, 7, 8) AND i IN (2, 9, 10, 11, 12) FROM t;
SELECT i BETWEEN 1 AND 1.5, s BETWEEN 0 AND '10', i NOT BETWEEN NULL AND 1, day BETWEEN '2024-01-02' AND '2024-12-31' FROM t;
SELECT if(i = 1, i, 0.25), if(i = 1, i, s), coalesce(NULL, i + NULL, f, 7), nvl(s, day), nullif(i, 2), greatest(i, f, 1.5),
  least(s, c), CASE i WHEN 1 THEN 'one' WHEN NULL THEN 'null' END, CASE WHEN i > 1 THEN array(i) ELSE NULL END FROM t;
SELECT array(1, NULL) = array(1, NULL), struct(1, 'a') <> struct(1, 'b'), map('a', 1, 'b', 2) = map('b', 2, 'a', 1);

-- The optimizer tries the filter on NULLs of no type.
SELECT a.i FROM t a JOIN (SELECT d FROM t WHERE i = 2) b ON a.d = b.d WHERE 1 < coalesce(a.d, 1) + 2;
SELECT typeof(greatest(x, -7)), typeof(least(1.5, 2)) FROM t WHERE i = 1;
