-- Subqueries keep SQL's three-valued logic, wherever they stand and however they are correlated.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

SELECT 'in', name FROM boats WHERE id IN (SELECT boat FROM trips) ORDER BY name;
SELECT 'not in, with a NULL', name FROM boats WHERE id NOT IN (SELECT boat FROM trips);
SELECT 'not in, under OR', name FROM boats WHERE seats = 5 OR id NOT IN (SELECT boat FROM trips);
SELECT 'not in nothing', count(*) FROM boats WHERE id NOT IN (SELECT boat FROM trips WHERE day > 9);
SELECT 'correlated not in', name FROM boats b WHERE seats NOT IN (SELECT riders FROM trips t WHERE t.boat = b.id) ORDER BY name;
SELECT name, id IN (SELECT boat FROM trips), id IN (SELECT boat FROM trips WHERE day = 1) FROM boats ORDER BY name;
SELECT name, EXISTS (SELECT 1 FROM trips t WHERE t.boat = b.id AND t.riders < b.seats) FROM boats b ORDER BY name;
SELECT name, (SELECT count(*) FROM trips t WHERE t.boat = b.id) FROM boats b ORDER BY name;
SELECT name, (SELECT max(riders) FROM trips t WHERE t.riders < b.seats) FROM boats b ORDER BY name;
SELECT 'no trips', name FROM boats b WHERE 0 = (SELECT count(*) FROM trips t WHERE t.boat = b.id) ORDER BY name;
SELECT 'all', name FROM boats WHERE seats > ALL (SELECT riders FROM trips WHERE boat = 1) ORDER BY name;
SELECT 'any', name FROM boats WHERE seats < ANY (SELECT riders FROM trips WHERE boat = 2) ORDER BY name;
SELECT 'having', boat FROM trips GROUP BY boat HAVING sum(riders) > (SELECT min(seats) FROM boats) AND boat IN (SELECT id FROM boats) ORDER BY boat;
SELECT 'no row', (SELECT seats FROM boats WHERE id = 7) IS NULL FROM boats WHERE id = 1;
SELECT 'nested', name FROM boats WHERE id IN (SELECT boat FROM trips WHERE riders IN (SELECT seats FROM boats));
SELECT 'no total', n FROM (SELECT count(*) AS n, 1 AS one FROM boats) totals WHERE one = (SELECT count(*) FROM trips);
