-- Chains of arithmetic that are long enough to be bound in runs keep their order, types and overflow.
CREATE TABLE parts (k STRING, i INT, d DOUBLE, m DECIMAL(6, 2));
INSERT INTO parts VALUES ('a', 2000000000, 0.1, 1.25), ('b', -3, 1e16, -9999.99), ('c', NULL, NULL, NULL);
SELECT k, i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i FROM parts ORDER BY k;
SELECT k, d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1+d-1 FROM parts ORDER BY k;
SELECT k, i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i-i+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+m+1 FROM parts ORDER BY k;
SELECT 1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+0.5, i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+i+NULL FROM parts WHERE k = 'b';
SELECT k, sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m)+sum(m) FROM parts GROUP BY k ORDER BY k;
SELECT i+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1 AS total FROM parts GROUP BY i+1 ORDER BY total;
