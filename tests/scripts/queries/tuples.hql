-- IN compares tuples field by field, so that a NULL makes the answer unknown. Structs are compared whole.
CREATE TABLE seats (id INT, deck INT, side STRING);
INSERT INTO seats VALUES (1, 1, 'port'), (2, 2, NULL), (3, NULL, 'port'), (4, 3, 'bow'), (5, NULL, NULL);
SELECT id, (deck, side) IN ((NULL, 'port')), (deck, side) IN ((1, 'port')), (deck, side) = (1, 'port') FROM seats ORDER BY id;
SELECT id, (deck, side) NOT IN ((1, 'port'), (2, 'bow')), (id, deck) IN ((deck, id), (7, 7)) FROM seats ORDER BY id;
SELECT 'not in', id FROM seats WHERE (deck, side) NOT IN ((1, 'port'), (2, 'bow')) ORDER BY id;
SELECT 'in', id FROM seats WHERE (deck, side) IN (('1', 'port'), (3L, 'bow'), (NULL, 'port')) ORDER BY id;
