-- IN compares tuples field by field, so that a NULL makes the answer unknown. Structs are compared whole.
CREATE TABLE seats (id INT, deck INT, side STRING);
INSERT INTO seats VALUES (1, 1, 'port'), (2, 2, NULL), (3, NULL, 'port'), (4, 3, 'bow'), (5, NULL, NULL);
SELECT id, (deck, side) IN ((NULL, 'port')), (deck, side) IN ((1, 'port')), (deck, side) = (1, 'port') FROM seats ORDER BY id;
SELECT id, (deck, side) NOT IN ((1, 'port'), (2, 'bow')), (id, deck) IN ((deck, id), (7, 7)) FROM seats ORDER BY id;
SELECT 'not in', id FROM seats WHERE (deck, side) NOT IN ((1, 'port'), (2, 'bow')) ORDER BY id;
SELECT 'in', id FROM seats WHERE (deck, side) IN (('1', 'port'), (3L, 'bow'), (NULL, 'port')) ORDER BY id;

-- From 16 tuples on, they are compared whole.
SELECT 15, id FROM seats WHERE (deck, id) NOT IN ((1, 1), (7, 3), (10, 9), (11, 9), (12, 9), (13, 9), (14, 9), (15, 9),
(16, 9), (17, 9), (18, 9), (19, 9), (20, 9), (21, 9), (22, 9)) ORDER BY id;
SELECT 16, id FROM seats WHERE (deck, id) NOT IN ((1, 1), (7, 3), (10, 9), (11, 9), (12, 9), (13, 9), (14, 9), (15, 9),
(16, 9), (17, 9), (18, 9), (19, 9), (20, 9), (21, 9), (22, 9), (23, 9)) ORDER BY id;
SELECT id, (deck, side) IN ((1, 'port'), (2, 'bow'), (10, 'aft'), (11, 'aft'), (12, 'aft'), (13, 'aft'), (14, 'aft'),
(15, 'aft'), (16, 'aft'), (17, 'aft'), (18, 'aft'), (19, 'aft'), (20, 'aft'), (21, 'aft'), (22, 'aft'), (23, 'aft'),
(24, 'aft')) FROM seats ORDER BY id;
SELECT id, (deck, id) IN ((NULL, 3), (10, 9), (11, 9), (12, 9), (13, 9), (14, 9), (15, 9), (16, 9), (17, 9), (18, 9),
(19, 9), (20, 9), (21, 9), (22, 9), (23, 9), (24, 9), (25, 9)) FROM seats ORDER BY id;
