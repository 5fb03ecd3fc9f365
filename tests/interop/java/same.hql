-- Both Hives run this, and must print the same.
ADD JAR ${jar};
CREATE TEMPORARY FUNCTION shout AS 'harbour.Scalars$Shout';
CREATE TEMPORARY FUNCTION same AS 'harbour.Scalars$Same';
CREATE TEMPORARY FUNCTION tell AS 'harbour.Scalars$Show';
CREATE TEMPORARY FUNCTION flagged AS 'harbour.Scalars$Flagged';
CREATE TEMPORARY FUNCTION ticket AS 'harbour.Scalars$Ticket';
CREATE TEMPORARY FUNCTION place AS 'harbour.Scalars$Place';
CREATE TEMPORARY FUNCTION words AS 'harbour.Words';
CREATE TEMPORARY FUNCTION top AS 'harbour.Aggregates$Top';
CREATE FUNCTION mean AS 'harbour.Aggregates$Mean' USING JAR '${jar}';
DESCRIBE FUNCTION EXTENDED shout;
DESCRIBE FUNCTION EXTENDED default.mean;
SHOW FUNCTIONS LIKE '%mean';

CREATE EXTERNAL TABLE trips (
  id INT, name STRING, ok BOOLEAN, seats TINYINT, deck SMALLINT, metres BIGINT, draught FLOAT, speed DOUBLE,
  fare DECIMAL(9,2), worth DECIMAL(38,10), code CHAR(4), flag VARCHAR(3), raw BINARY, sailed DATE, berthed TIMESTAMP,
  stops ARRAY<STRING>, crew MAP<STRING,INT>, pier STRUCT<n:INT,side:STRING>, cargo UNIONTYPE<INT,STRING>
) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY '='
LOCATION '${data}/trips';
CREATE EXTERNAL TABLE numbers (n INT) LOCATION '${data}/numbers';

SET harbour.flag=DK;
SELECT shout(name), shout(seats, metres), shout(fare, false), shout(stops), shout(stops)['O'].length, flagged(id), ticket(),
  reflect('java.lang.Math', 'max', id, 2), java_method('java.lang.String', 'valueOf', 1.5D), reflect2(name, 'length')
FROM trips;
SELECT same(name), same(ok), same(seats), same(deck), same(metres), same(draught), same(speed), same(fare), same(worth),
  same(code), same(flag), hex(same(raw)), same(sailed), same(berthed), same(stops), same(crew), same(pier), same(cargo),
  same(CAST(berthed AS TIMESTAMP WITH LOCAL TIME ZONE)), same(sailed - DATE '2000-01-01'), same(INTERVAL '-1 02:03:04.5' DAY TO SECOND),
  same(INTERVAL '1-2' YEAR TO MONTH), same(array(named_struct('m', map(id, stops))))
FROM trips WHERE id < 4;
SELECT tell(name), tell(ok), tell(seats), tell(deck), tell(metres), tell(draught), tell(speed), tell(fare), tell(worth),
  tell(code), tell(flag), tell(sailed), tell(berthed), tell(stops), tell(crew), tell(pier), tell(cargo),
  tell(7), tell('a'), tell(1.5), tell(NULL), tell(array(1, 2)), tell(map('a', 1)), tell(1 + 2)
FROM trips;

SELECT words(name, 2, true) FROM trips;
SELECT id, word, turn FROM trips LATERAL VIEW OUTER words(name, id) w AS word, turn WHERE id != 3 ORDER BY id, word, turn;
SELECT id, count(word), sum(turn) FROM trips LATERAL VIEW words(name, 9000) w GROUP BY id ORDER BY id;

SELECT shout(n % 3, 2L), top(n, 3), mean(n) FROM numbers WHERE shout(n, 1L) > 5 GROUP BY shout(n % 3, 2L) ORDER BY 1;
SELECT n % 3, mean(n), mean(DISTINCT n % 7) FROM numbers GROUP BY n % 3 ORDER BY 1;
SELECT top(n, 2), mean(n), count(*) FROM numbers WHERE n < 0;
SELECT id, top(id, 2) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), mean(fare) OVER (PARTITION BY ok),
  top(deck, 9) OVER (ORDER BY ok DESC), mean(id) OVER (ORDER BY id DESC RANGE 1 PRECEDING)
FROM trips ORDER BY id;

SET mapreduce.job.reduces=3;
SELECT pier, max(turn), sum(turn * n)
FROM (SELECT pier, n, place(pier) turn FROM (SELECT n % 5 pier, n FROM numbers DISTRIBUTE BY pier SORT BY pier, n) dealt) placed
GROUP BY pier ORDER BY pier;
