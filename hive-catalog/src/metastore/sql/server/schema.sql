-- What a catalog on a server has besides the tables of an embedded one.

-- Its one row is written last. `oldest` is the earliest version that is still whole.
CREATE TABLE #catalog (format {integer} NOT NULL, id {name} NOT NULL, oldest {integer} NOT NULL);

-- The readers and writers at work. An entry counts while some connection holds the lock whose key is `lifeline`.
CREATE TABLE #roster (name {name} PRIMARY KEY, role {name} NOT NULL, lifeline {integer} NOT NULL, body {json} NOT NULL);
