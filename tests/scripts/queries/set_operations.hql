-- Set operators apply from left to right, treat NULLs as equal, and widen types.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

SELECT boat FROM trips INTERSECT SELECT id FROM boats ORDER BY 1;
SELECT boat FROM trips EXCEPT ALL SELECT id FROM boats ORDER BY 1;
SELECT boat FROM trips EXCEPT SELECT id FROM boats;
SELECT seats FROM boats INTERSECT ALL SELECT riders + 5 FROM trips ORDER BY 1;
SELECT 1 AS n UNION SELECT 1 UNION ALL SELECT 1 UNION ALL SELECT 2.5 ORDER BY n;
SELECT 1 AS n UNION ALL SELECT 2 INTERSECT SELECT 2;
SELECT * FROM ((SELECT name FROM boats ORDER BY name LIMIT 1) UNION ALL (SELECT name FROM boats ORDER BY name DESC LIMIT 1)) ends ORDER BY name;
