-- Column lists, defaults, and partition values that are written in another type.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

CREATE TABLE log (id INT, note STRING DEFAULT 'none', size DECIMAL(4,1)) PARTITIONED BY (year INT, port STRING);
INSERT INTO log PARTITION (year='02024', port='north') (size, id) VALUES (1.25, 1), ('x', 2);
INSERT INTO log PARTITION (year=2025, port) SELECT id, name, seats, port FROM boats WHERE id > 2;
INSERT INTO log VALUES (5, DEFAULT, 5, 2026, 'west');
SELECT * FROM log ORDER BY id;
SHOW PARTITIONS log;
CREATE TABLE small (name STRING);
CREATE TABLE busy (port STRING, riders BIGINT);
FROM boats b JOIN trips t ON b.id = t.boat
INSERT INTO small SELECT DISTINCT name WHERE seats < 20
INSERT INTO busy SELECT port, sum(riders) WHERE day = 1 GROUP BY port;
SELECT * FROM small;
SELECT * FROM busy;
