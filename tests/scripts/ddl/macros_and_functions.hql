-- A macro keeps the meaning of the macros that it calls. A built-in function can be named by its class.
CREATE TEMPORARY MACRO next(n INT) n + 1;
CREATE TEMPORARY MACRO twice_next(n INT) next(n) * 2;
DROP TEMPORARY MACRO next;
CREATE TEMPORARY MACRO next(n INT) n + 100;
SELECT twice_next(1), next(1);
SHOW FUNCTIONS LIKE '%next';

CREATE TEMPORARY FUNCTION shout AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper';
CREATE FUNCTION whisper AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFLower';
CREATE DATABASE elsewhere;
USE elsewhere;
SELECT shout('hi'), default.whisper('HI');
SHOW FUNCTIONS LIKE '%whisper';
DROP FUNCTION default.whisper;
DROP TEMPORARY FUNCTION shout;
SHOW FUNCTIONS LIKE '%whisper';
