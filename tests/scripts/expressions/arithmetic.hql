-- Integers wrap around, decimals round half up or overflow to NULL, and dividing by zero gives NULL.
CREATE TABLE t (i INT, j INT, f FLOAT, m DECIMAL(10,2), w DECIMAL(38,10));
INSERT INTO t VALUES (2147483647, 1, 0.1, 1.10, 9999999999999999999999999999.9999999999), (-7, 3, -2.5, -0.05, 0.0000000005),
  (-2147483648, -1, 1e30, 99999999.99, -1.5), (5, 0, 0, 0, NULL);
SELECT i + j, i - j, i * j, i / j, i % j, pmod(i, j), -i, i & -i, i | j, i ^ j, ~j FROM t;
SELECT f + i, f * 1.5, f / j, f % 2, f * f * f, -f + 1, f + '1' FROM t;
SELECT m + w, w / m, m / w, w % m, pmod(m, 0.3), w * w, w - 1 FROM t;

-- A literal counts only its own digits, and a computed integer all ten of an INT.
SELECT m / 3, m / (1 + 2), m / j, typeof(m * 2), typeof(m * j), typeof(coalesce(m, 0)) FROM t;
SELECT 1 / 3.0, 1.0 * 3, 0.06 - 0.01, 7 DIV -2, 127Y + 1Y, typeof(1Y + 1S), shiftleft(1, 33), shiftrightunsigned(-1L, 1);

SELECT DATE '2024-01-31' + INTERVAL 1 MONTH, DATE '2024-01-31' - 31, DATE '2024-01-31' + INTERVAL '36' HOUR,
  TIMESTAMP '2024-02-29 10:00:00.5' - INTERVAL '1-1' YEAR TO MONTH, DATE '2024-01-01' - TIMESTAMP '2024-01-02 00:00:00.25',
  INTERVAL '1' DAY - INTERVAL '1.5' SECOND, -INTERVAL '14' MONTH;
SELECT DATE '2024-01-31' + INTERVAL (j) DAY FROM t;

SELECT round(m, 1), bround(m, 1), round(m, -1), floor(m), ceil(m), round(f, 1), round(i, -1), abs(i), sign(m), sign(f) FROM t;
SELECT round(2.675D, 2), round(-0.4D), bround(2.5D), bround(3.5D), round(1234.5D, -2), round(1e300, 2), round('1.55', 1);
SELECT sqrt(-1), ln(0), log(1, 5), log10(0.002), power(-8, 0.5), acos(2), degrees(1), radians(1), factorial(21);
SELECT width_bucket(m, 0, 2, 4), width_bucket(j, 3, -3, 3), width_bucket(f, -3, 1, 8), rand(3) FROM t;
SELECT interval_year_month('1-2'), interval_day_time(concat(j, ' 1:2:3')) FROM t;
