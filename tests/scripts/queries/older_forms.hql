-- differs from Hive: 4.0.1 refuses these forms, which Hive 3's own tests use.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);
SELECT 'outer aggregate', port FROM boats b GROUP BY port HAVING port IN (SELECT port FROM boats o WHERE o.seats = max(b.seats) AND o.id = 2);
SELECT boat, max(riders) AS riders, rank() OVER (ORDER BY riders) FROM trips GROUP BY boat ORDER BY boat;
