-- Window frames, named windows, windows over groups, and QUALIFY.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

SELECT day, riders, sum(riders) OVER (ORDER BY day), count(*) OVER (ORDER BY day RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM trips ORDER BY day, riders;
SELECT name, row_number() OVER w, max(seats) OVER (w ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM boats WINDOW w AS (ORDER BY name) ORDER BY name;
SELECT boat, sum(riders), rank() OVER (ORDER BY sum(riders) DESC), sum(count(*)) OVER () FROM trips GROUP BY boat ORDER BY boat;
SELECT day, count(*) OVER (ORDER BY date_add(DATE '2024-02-27', day) RANGE 1 PRECEDING) FROM trips ORDER BY day;
SELECT boat, day FROM trips QUALIFY row_number() OVER (PARTITION BY boat ORDER BY day DESC) = 1 AND boat = 1;
SELECT name, rank() OVER (ORDER BY seats), rank() OVER (ORDER BY seats DESC), rank() OVER (ORDER BY seats NULLS FIRST) FROM boats ORDER BY name;
SELECT boat, day, rank() OVER (PARTITION BY boat ORDER BY day DESC) FROM trips LIMIT 3;
