CREATE VIEW times AS SELECT stack(3, TIMESTAMP '2024-02-09 18:05:03.012', TIMESTAMP '2021-01-03 00:00:00', TIMESTAMP '0987-09-30 12:59:59.123456789') AS (ts);

SELECT CAST(ts AS string FORMAT 'yyyy-mm-ddThh24:mi:ss.ffZ'), CAST(ts AS string FORMAT 'yy/y/rr ddd d q ww w'), CAST(ts AS string FORMAT 'iyyy-iw-id sssss ff2') FROM times;
SELECT CAST(ts AS string FORMAT 'MONTH,Mon,day,Dy,FMDay'), CAST(ts AS string FORMAT 'FMdd "of" FMmm, hh12 a.m. PM'), CAST(CAST(ts AS date) AS varchar(6) FORMAT 'yyyymmdd') FROM times;
SELECT CAST(s AS timestamp FORMAT 'yyyy-mm-dd hh:mi am'), CAST(s AS date FORMAT 'FXyyyy-mm-dd hh:mi am')
FROM (SELECT stack(7, '2024-02-09 12:05 am', '2024/2/9 - 1:5 P.M.', '2024-02-30 01:00 am', '2024-02-09 0:05 am', '2024-02-09 01:05 pm!', 'soon', CAST(NULL AS string)) AS (s)) texts;
SELECT CAST('2024366' AS date FORMAT 'yyyyddd'), CAST('2023366' AS date FORMAT 'yyyyddd'), CAST('2020-53-7' AS date FORMAT 'iyyy-iw-id'), CAST('2019-53-1' AS date FORMAT 'iyyy-iw-id'),
  CAST('2024 07 friday' AS date FORMAT 'iyyy iw day'), CAST('9 September 75' AS date FORMAT 'dd month rr'), CAST('9MAR24' AS date FORMAT 'ddmonyy');
SELECT CAST('2024-02-09T18:05:03.5 -08:00' AS timestamp FORMAT 'yyyy-mm-ddThh24:mi:ss.ff3 tzh:tzm'), CAST('2024-02-09 86399' AS timestamp FORMAT 'yyyy-mm-dd sssss'), CAST(NULL AS date FORMAT 'yyyy-mm-dd');
