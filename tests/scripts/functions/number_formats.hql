CREATE VIEW numbers AS SELECT stack(9, 0D, 0.5D, 2.5D, 0.15D, 0.125D, -0.001D, 999.9996D, -1234567.891D, 1e25) AS (x);

SELECT format_number(x, 0), format_number(x, 1), format_number(x, 2), format_number(CAST(x AS decimal(30,4)), 3), format_number(CAST(x AS int), 1) FROM numbers;
SELECT format_number(x, '#.##'), format_number(x, '000.0#'), format_number(x, '#.00'), format_number(x, '#,####.#'), format_number(x, '0.0%'),
  format_number(x, '$#,##0.00;($#,##0.00)'), format_number(x, '0.00E0'), format_number(x, '##0.#E00'), format_number(x, "'#'0 'o''clock'") FROM numbers;
SELECT printf('%s|%f|%.2f|%.0f|%e|%.1E|%g|%.3g|%,.1f|%(010.1f|%+.1f|%a|%.2a', x, x, x, x, x, x, x, x, x, x, x, x, x) FROM numbers;
SELECT trunc(x), trunc(x, 1), trunc(x, -2), trunc(CAST(x AS float), 2), trunc(CAST(x AS decimal(12,4)), 2), trunc(CAST(x AS int), -3) FROM numbers WHERE x < 1e20;

SELECT format_number(CAST('-Infinity' AS double), 1), format_number(CAST(12345.678 AS float), 3), format_number(9223372036854775807L, 0), format_number(NULL, 1), format_number(1, NULL);
SELECT printf('%s %s %s %s %s|%s', 1.50, true, DATE '2024-02-29', TIMESTAMP '2024-02-29 00:00:00', CAST('a' AS char(3)), CAST('ab' AS binary)),
  printf('%5s|%d|%b|%.2f', NULL, NULL, NULL, NULL), printf('%2$s %1$s %<S %s 100%%', 'a', 'b'), printf('%-6s|%6.2s|', 'ø', 'abc');
SELECT printf('%,d %05d % d %x %o %#X %c %h %h %B', 1234567, -42, 1, -1, -1Y, 255L, 65, 'abc', 5, 0), printf('%5.1f|%f', CAST('NaN' AS double), CAST('-Infinity' AS double));
SELECT typeof(trunc(12.345, 5)), typeof(trunc(12.345)), trunc(12.345, -1), trunc(0.29D, 2), trunc(127Y, -1), trunc(-15L, -1), trunc(15S, 1);
SELECT conv(digits, 10, 16), conv(digits, 10, -16), conv(digits, 36, 2), conv(digits, 1, 10), conv(digits, 10, 37)
FROM (SELECT stack(8, '0', '255', '-17', '12x3', 'zz', '18446744073709551616', '9223372036854775808', '') AS (digits)) texts;
