-- A zone has its present names at all times.
SET hive.local.time.zone=Asia/Bangkok;
SELECT date_format('1800-01-14 01:00:00', 'z'), date_format('1919-01-14 01:00:00', 'z');
SET hive.local.time.zone=Europe/Berlin;
SELECT date_format('1800-01-14 01:00:00', 'z, zzzz'), date_format('1945-07-14 01:00:00', 'z'), date_format('2024-07-14 01:00:00', 'z');
