-- The names of output columns, and what a name means in each clause.
CREATE TABLE boats (id INT, name STRING, port STRING, seats INT);
INSERT INTO boats VALUES (1, 'Tern', 'north', 10), (2, 'Skua', 'north', 30), (3, 'Auk', 'south', 30), (4, 'Shag', NULL, NULL), (NULL, 'Wreck', 'west', 5);
CREATE TABLE trips (boat INT, day INT, riders INT);
INSERT INTO trips VALUES (1, 1, 8), (1, 2, 10), (2, 1, 25), (2, 4, NULL), (2, 4, 25), (NULL, 3, 30), (9, 5, 1);

SET hive.cli.print.header=true;
SELECT *, 1 + 1, b.id, seats, named_struct('x', 1).x FROM boats b WHERE id = 1;
SELECT * FROM (SELECT id, seats * 2 FROM boats WHERE id = 1) q;
SELECT * FROM (VALUES (1, 'a'), (2, NULL)) v;
WITH early AS (SELECT * FROM late WHERE n > 1), late (n) AS (SELECT id FROM boats WHERE id < 3) SELECT * FROM early;
SELECT posexplode(array('a', 'b'));
SELECT cast(id AS STRING), cast(id AS DOUBLE) FROM boats WHERE id = 1;
SET hive.cli.print.header=false;
SELECT -id AS id FROM boats WHERE id < 3 ORDER BY id;
SELECT -id AS id FROM boats WHERE id < 3 ORDER BY boats.id;
SELECT name FROM boats ORDER BY seats DESC, id LIMIT 1, 2;
SET hive.support.quoted.identifiers=none;
SELECT `(id|port)?+.+` FROM boats WHERE id = 1;
