-- The forms of EXPLAIN that name what a statement reads.
CREATE TABLE ports (id INT);
CREATE TABLE calls (port INT) PARTITIONED BY (day STRING, berth INT);
ALTER TABLE calls ADD PARTITION (day = 'mon', berth = 1) PARTITION (day = 'tue', berth = 2);
CREATE VIEW visits AS SELECT id, day FROM calls JOIN ports ON port = id;
EXPLAIN DEPENDENCY SELECT * FROM visits WHERE day = 'mon';
EXPLAIN DEPENDENCY SELECT * FROM calls;
EXPLAIN DEPENDENCY INSERT INTO ports SELECT port FROM calls WHERE berth > 1;
