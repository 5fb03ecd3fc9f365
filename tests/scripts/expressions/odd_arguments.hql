CREATE TABLE t (id INT, m DECIMAL(7,2), s STRING, n INT, d DOUBLE, a ARRAY<INT>);
INSERT INTO t SELECT 1, 2.5, '', CAST(NULL AS INT), 0D, array(1)
UNION ALL SELECT 2, -1, '-1', 2, -9.2233720368488387E18, if(false, array(1), NULL);

-- Beside a decimal, only a literal integer counts as the digits that it has.
SELECT m / 5, m / -5, m / abs(5), m / coalesce(5, 6), m / (5 & 7), m / array(5)[0], m % ascii('a') FROM t WHERE id = 1;

-- A nested value is a condition, which holds unless it is NULL.
SELECT id, NOT a, a AND true, a OR false FROM t ORDER BY id;

SELECT hex(unhex('-1')), hex(unhex('+A0B')), hex(unhex('-32768')), hex(unhex('1-')), hex(unhex('-')), hex(unhex('ABC'));
SELECT id, substring_index(s, ',', n), substring_index('a,b', s, n), substring_index(s, nullif(s, s), 1) FROM t ORDER BY id;
SELECT INTERVAL (m + 0.0000000009) SECOND, dayofweek(n), weekofyear(m), typeof(~NULL) FROM t WHERE id = 1;

-- Large doubles are formatted from the digits that Java prints.
SELECT format_number(d, 1), printf('%.1f', d), printf('%.17e', d) FROM t WHERE id = 2;

-- Of equal values the first is kept, and -0.0 equals 0.0.
SELECT greatest(-z, z), least(z, -z), greatest(CAST(-z AS FLOAT), 0) FROM (SELECT (id - 1) * 1D AS z FROM t WHERE id < 2) zero;
