CREATE VIEW times AS SELECT stack(9, '2024-02-29 18:45:30.123456789', '2021-01-03', '1969-12-31 23:59:59.5', '0001-01-01 00:00:00',
  '9999-12-31 23:59:59', '2023-1-31', '2024-03-10T02:30:00', 'soon', CAST(NULL AS string)) AS (s);
CREATE VIEW typed AS SELECT s, CAST(s AS timestamp) ts, CAST(s AS date) d FROM times;

SELECT year(s), quarter(s), month(s), weekofyear(s), day(s), dayofweek(s), hour(s), minute(s), second(s), to_date(s) FROM times;
SELECT year(d), weekofyear(ts), dayofmonth(ts), dayofweek(d), hour(d), second(ts), to_date(ts), EXTRACT(week FROM d), EXTRACT(dayofweek FROM ts) FROM typed;
SELECT date_add(s, -1), date_sub(ts, 31Y), datediff(s, '2024-01-01 23:00:00'), datediff(d, ts), last_day(s), next_day(d, 'su'), next_day(ts, 'Thursday'), next_day(d, 'Thurs') FROM typed;
SELECT add_months(s, 1), add_months(d, -12), add_months(ts, 13, 'yyyy/MM/dd HH:mm:ss.SSS'), months_between(s, '2023-11-30'), months_between(ts, d, false), months_between('2020-05-31 12:00:00', d, false) FROM typed;
SELECT trunc(s, 'MM'), trunc(d, 'Q'), trunc(ts, 'YEAR'), trunc(d, 'mm') FROM typed;
SELECT floor_year(ts), floor_quarter(ts), floor_month(ts), floor_week(ts), floor_day(ts), floor_hour(ts), FLOOR(ts TO minute), floor_second(ts) FROM typed;
SELECT unix_timestamp(s), to_unix_timestamp(d), unix_timestamp(ts), to_epoch_milli(ts), from_unixtime(unix_timestamp(ts)), unix_timestamp(s, 'yyyy-M-d') FROM typed;
SELECT date_format(s, 'yyyyMMdd'), date_format(ts, "EEEE d MMMM yy 'at' hh:mm:ss.SSS a"), date_format(d, 'YYYY-ww D u'), date_format(ts, '{') FROM typed;
SELECT from_utc_timestamp(ts, 'Europe/Oslo'), to_utc_timestamp(s, 'America/New_York'), from_utc_timestamp(d, 'GMT+5:30'), to_utc_timestamp(ts, 'nowhere') FROM typed WHERE year(d) BETWEEN 1900 AND 3000;

SELECT year(s), to_date(s), hour(s), datediff(s, '2024-01-01'), unix_timestamp(s), months_between(s, '2024-01-01')
FROM (SELECT stack(6, '2024-02-30', '2024-02-03 25:00:00', '2024-02-03 10:20', '20240203', ' 2024-02-03 ', '2024-02-03x') AS (s)) odd;
SELECT hour('13:14'), minute('13:14:15'), second('13:14:15'), hour('1:14:15');
SELECT year(INTERVAL '-3-2' YEAR TO MONTH), month(INTERVAL '-3-2' YEAR TO MONTH), day(i), hour(i), minute(i), second(i) FROM (SELECT INTERVAL '-1 2:3:4.5' DAY TO SECOND i) spans;
SELECT from_utc_timestamp(1600000000000, 'GMT+8'), from_utc_timestamp(1600000000.5, 'PST'), from_utc_timestamp('2024-01-01', '+08:00'), from_unixtime(-1), from_unixtime(1600000000000), date_add('9999-12-31', 1);
SELECT datetime_legacy_hybrid_calendar(DATE '1582-10-14'), datetime_legacy_hybrid_calendar(DATE '1582-10-15'), datetime_legacy_hybrid_calendar(TIMESTAMP '0501-03-07 17:03:00.4321');
SELECT current_date = to_date(current_timestamp), abs(unix_timestamp() - unix_timestamp(current_timestamp)), typeof(last_day(current_date)), typeof(date_add('2024-01-01', 1));

SET hive.local.time.zone=America/Los_Angeles;
SELECT unix_timestamp('2024-03-10 02:30:00'), unix_timestamp('2024-11-03 01:30:00'), unix_timestamp(DATE '2024-07-01'), from_unixtime(0), from_unixtime(1720000000, 'HH:mm z XXX'),
  date_format('2024-03-10 02:30:00', 'HH:mm Z'), unix_timestamp('2024-07-01 00:00 UTC', 'yyyy-MM-dd HH:mm z');
SELECT hour(t), to_date(t), floor_hour(t), unix_timestamp(t), to_epoch_milli(t), date_format(t, 'dd HH')
FROM (SELECT CAST('2024-07-01 03:00:00 UTC' AS timestamp with local time zone) t) instants;

SET hive.datetime.formatter=SIMPLE;
SELECT unix_timestamp('2024-02-30 10:00:00'), unix_timestamp('2024-02-03 and more', 'yyyy-MM-dd'), date_format('2024-02-29', 'u E'), from_unixtime(86400);
