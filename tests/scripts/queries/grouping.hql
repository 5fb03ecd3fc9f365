-- GROUP BY on expressions and positions, names in HAVING, and the corners of grouping sets.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

SELECT substr(port, 1, 1) AS place, count(*) AS n FROM boats GROUP BY substr(port, 1, 1) HAVING n > 1;
SELECT seats + 1, max(name) FROM boats GROUP BY seats + 1 HAVING seats + 1 > 6 ORDER BY min(id) DESC;
SELECT * FROM (SELECT DISTINCT count(*) AS n FROM trips GROUP BY day) counts ORDER BY n;
SELECT port, seats, GROUPING__ID, grouping(seats, port), count(*) FROM boats WHERE id < 4 GROUP BY port, seats GROUPING SETS (seats, (port, seats), seats) ORDER BY 3, 1, 2;
SELECT port, name, GROUPING__ID FROM boats WHERE id = 1 GROUP BY port, name GROUPING SETS (name, ()) ORDER BY 3;
SELECT port, count(*), sum(seats) FROM boats WHERE id > 9 GROUP BY ROLLUP (port);
SELECT count(*), count(DISTINCT boat, day), sum(DISTINCT riders) FROM trips;
SET hive.groupby.position.alias=true;
SELECT day % 2, count(*) FROM trips GROUP BY 1 ORDER BY 1;
-- A key that is unique in one input of a join does not determine the other keys.
SELECT p.port, t.day FROM (SELECT DISTINCT port FROM boats WHERE id < 3) p, trips t GROUP BY p.port, t.day ORDER BY p.port, t.day DESC;
SELECT count(*) FROM (SELECT DISTINCT port, day FROM (SELECT p.port, t.day, count(*) AS n FROM (SELECT DISTINCT port FROM boats) p, trips t GROUP BY p.port, t.day) g WHERE port > 'o') d;
