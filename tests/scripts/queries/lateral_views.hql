-- LATERAL VIEW keeps or drops rows with nothing to explode, and its rows are no longer unique by their input's key.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

SELECT name, word FROM boats LATERAL VIEW OUTER explode(split(port, 'o')) words AS word WHERE id > 2 ORDER BY name, word;
SELECT boat, d FROM (SELECT boat, collect_set(day) AS days FROM trips WHERE boat < 3 GROUP BY boat) b LATERAL VIEW explode(days) e AS d ORDER BY boat, d DESC;
SELECT count(*) FROM (SELECT boat FROM (SELECT boat, collect_set(day) AS days FROM trips GROUP BY boat) b LATERAL VIEW explode(days) e AS d GROUP BY boat, d) g;
SELECT k, v, n FROM boats LATERAL VIEW explode(map('id', id, 'seats', seats)) m AS k, v LATERAL VIEW explode(array(v, v + 1)) a AS n WHERE name = 'Tern' ORDER BY k, n;
