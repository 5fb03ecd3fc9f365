-- Joins: USING, null-safe keys beside plain ones, conditions that are no equalities, and semi joins.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

SET hive.cli.print.header=true;
SELECT * FROM boats a JOIN boats b USING (seats) WHERE a.id < b.id;
SET hive.cli.print.header=false;
SELECT 'null-safe', b.name, t.day FROM boats b JOIN trips t ON b.id <=> t.boat JOIN boats c ON c.port = b.port AND c.name = b.name ORDER BY 2, 3;
SELECT 'left', b.name, t.day FROM boats b LEFT JOIN trips t ON b.id = t.boat AND b.seats > 10 AND t.day = 1 ORDER BY 2, 3;
SELECT 'full', b.name, t.day FROM boats b FULL JOIN trips t ON b.id = t.boat AND t.riders < b.seats ORDER BY 2, 3;
SELECT 'range', b.name, count(t.day) FROM boats b LEFT JOIN trips t ON t.riders > b.seats GROUP BY b.name ORDER BY 2;
SELECT 'semi', name FROM boats b LEFT SEMI JOIN trips t ON b.id = t.boat ORDER BY name;
SELECT /*+ MAPJOIN(b) */ 'hint', b.name, t.riders FROM boats b, trips t WHERE b.id = t.boat AND t.day = 1 ORDER BY b.name;
-- A column that is constant in one input is not constant once an outer join has padded it.
SELECT 'padded', n.seats, t.day FROM trips t FULL JOIN (SELECT * FROM boats WHERE seats = 30) n ON t.boat = n.id ORDER BY 2, 3;
SELECT 'constant', rank() OVER (ORDER BY t.kind) FROM (SELECT 1 AS kind, boat FROM trips WHERE day < 3) t LEFT JOIN (SELECT id FROM boats LIMIT 1) b ON t.boat = b.id;
