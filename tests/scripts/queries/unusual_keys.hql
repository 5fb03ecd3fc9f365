-- Maps, structs with NULL fields and both zeros as the keys of joins, windows and DISTINCT.
CREATE TABLE crates (id INT, marks MAP<STRING, INT>, label STRUCT<n:INT, word:STRING>, sign DOUBLE);
INSERT INTO crates
SELECT 1, map('a', 1, 'b', 2), named_struct('n', 1, 'word', 'up'), 1 UNION ALL
SELECT 2, map('b', 2, 'a', 1), named_struct('n', 1, 'word', CAST(NULL AS STRING)), -1 UNION ALL
SELECT 3, map('c', 1), named_struct('n', CAST(NULL AS INT), 'word', 'up'), 1;
SELECT 'map', x.id AS a, y.id AS b FROM crates x JOIN crates y ON x.marks = y.marks ORDER BY a, b;
SELECT 'struct', x.id AS a, y.id AS b FROM crates x JOIN crates y ON x.label = y.label ORDER BY a, b;
SELECT 'in', id FROM crates WHERE label IN (SELECT label FROM crates) ORDER BY id;
SELECT 'correlated', id, (SELECT count(*) FROM crates y WHERE y.marks['a'] < x.marks['b']) FROM crates x ORDER BY id;
CREATE TABLE zeros AS SELECT id, sign * (id - id) AS zero FROM crates;
SELECT id, zero, rank() OVER (ORDER BY zero), count(*) OVER (PARTITION BY zero) FROM zeros ORDER BY id;
SELECT count(DISTINCT zero), count(DISTINCT id) FROM zeros;
