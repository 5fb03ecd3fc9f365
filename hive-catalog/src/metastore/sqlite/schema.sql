-- Format 1. A row of an object is visible to the versions from `since` up to, but not including, `until`.
-- A `body` is JSON. A location inside the warehouse is stored as `~/path`, so that a warehouse can move.

-- Counts changes. The version of the format is in `user_version`.
CREATE TABLE version (latest INTEGER NOT NULL);
INSERT INTO version VALUES (0);

CREATE TABLE databases (
    name TEXT NOT NULL, until INTEGER NOT NULL, since INTEGER NOT NULL,
    location TEXT, managed_location TEXT, body TEXT NOT NULL
);
CREATE INDEX databases_by_name ON databases (name, until);

CREATE TABLE functions (
    db TEXT NOT NULL, name TEXT NOT NULL, until INTEGER NOT NULL, since INTEGER NOT NULL, body TEXT NOT NULL
);
CREATE INDEX functions_by_name ON functions (db, name, until);

CREATE TABLE tables (
    id INTEGER NOT NULL, db TEXT NOT NULL, name TEXT NOT NULL, until INTEGER NOT NULL, since INTEGER NOT NULL,
    location TEXT, body TEXT NOT NULL
);
CREATE INDEX tables_by_name ON tables (db, name, until, since);
CREATE INDEX tables_by_id ON tables (id, until);
CREATE INDEX tables_by_location ON tables (location);
CREATE INDEX tables_by_end ON tables (until);

CREATE TABLE descriptors (id INTEGER PRIMARY KEY, body TEXT NOT NULL UNIQUE);

CREATE TABLE partitions (
    table_id INTEGER NOT NULL, name TEXT NOT NULL, until INTEGER NOT NULL, since INTEGER NOT NULL,
    location TEXT, descriptor INTEGER NOT NULL, body TEXT NOT NULL
);
CREATE INDEX partitions_by_name ON partitions (table_id, name, until, since);
CREATE INDEX partitions_by_location ON partitions (location);
CREATE INDEX partitions_by_descriptor ON partitions (descriptor);
CREATE INDEX partitions_by_end ON partitions (until);

-- The values in the name of every partition that some version has. `number` is NULL if the text is not one.
CREATE TABLE partition_values (
    table_id INTEGER NOT NULL, position INTEGER NOT NULL, text TEXT NOT NULL, name TEXT NOT NULL, number INTEGER,
    PRIMARY KEY (table_id, position, text, name)
) WITHOUT ROWID;
CREATE INDEX partition_values_by_number ON partition_values (table_id, position, number);

-- `ended` is the version that finished or undid the commit, and the greatest integer until then.
CREATE TABLE commits (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, ended INTEGER NOT NULL);
CREATE INDEX commits_by_end ON commits (ended);
-- A step without a source makes a directory.
CREATE TABLE steps (
    commit_id INTEGER NOT NULL, position INTEGER NOT NULL, source TEXT, target TEXT NOT NULL,
    PRIMARY KEY (commit_id, position)
) WITHOUT ROWID;
CREATE TABLE moves (
    commit_id INTEGER NOT NULL, position INTEGER NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL,
    is_directory INTEGER NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL, file_id INTEGER NOT NULL,
    PRIMARY KEY (commit_id, position)
) WITHOUT ROWID;
CREATE INDEX moves_by_source ON moves (source);
CREATE INDEX moves_by_target ON moves (target);
CREATE TABLE trash (location TEXT PRIMARY KEY, commit_id INTEGER NOT NULL, expires INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX trash_by_expiry ON trash (expires);

CREATE TABLE write_ids (table_id INTEGER PRIMARY KEY, latest INTEGER NOT NULL);
CREATE TABLE transactions (id INTEGER PRIMARY KEY AUTOINCREMENT, aborted INTEGER NOT NULL, body TEXT NOT NULL);
CREATE TABLE open_writes (transaction_id INTEGER NOT NULL, table_id INTEGER NOT NULL, write_id INTEGER NOT NULL);
CREATE TABLE compactions (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL);
