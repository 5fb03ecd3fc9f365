-- Format 1. A row of an object is visible to the versions from `since` up to, but not including, `until`.
-- A `body` is JSON. The embedded metastore stores a location inside its warehouse as `~/path`, so that it can move.

-- Counts changes, in one row.
CREATE TABLE #version (latest {integer} NOT NULL);

CREATE TABLE #databases (
    name {name} NOT NULL, until {integer} NOT NULL, since {integer} NOT NULL,
    location {path}, managed_location {path}, body {json} NOT NULL
);
CREATE INDEX #databases_by_name ON #databases (name, until);

CREATE TABLE #functions (
    db {name} NOT NULL, name {name} NOT NULL, until {integer} NOT NULL, since {integer} NOT NULL, body {json} NOT NULL
);
CREATE INDEX #functions_by_name ON #functions (db, name, until);

CREATE TABLE #tables (
    id {integer} NOT NULL, db {name} NOT NULL, name {name} NOT NULL, until {integer} NOT NULL, since {integer} NOT NULL,
    location {path}, body {json} NOT NULL
);
CREATE INDEX #tables_by_name ON #tables (db, name, until, since);
CREATE INDEX #tables_by_id ON #tables (id, until);
CREATE INDEX #tables_by_location ON #tables (location);
CREATE INDEX #tables_by_end ON #tables (until);

CREATE TABLE #descriptors (id {serial}, body {json} NOT NULL);
CREATE INDEX #descriptors_by_body ON #descriptors {by_body};

CREATE TABLE #partitions (
    table_id {integer} NOT NULL, name {path} NOT NULL, until {integer} NOT NULL, since {integer} NOT NULL,
    location {path}, descriptor {integer} NOT NULL, body {json} NOT NULL
);
CREATE INDEX #partitions_by_name ON #partitions (table_id, name, until, since);
CREATE INDEX #partitions_by_location ON #partitions (location);
CREATE INDEX #partitions_by_descriptor ON #partitions (descriptor);
CREATE INDEX #partitions_by_end ON #partitions (until);

-- The values in the name of every partition that some version has. `number` is NULL if the text is not one.
CREATE TABLE #partition_values (
    table_id {integer} NOT NULL, position {integer} NOT NULL, text {value} NOT NULL, name {path} NOT NULL,
    number {integer}, PRIMARY KEY (table_id, position, text, name)
) {clustered};
CREATE INDEX #partition_values_by_number ON #partition_values (table_id, position, number);

-- `ended` is the version that finished or undid the commit, and the greatest integer until then.
CREATE TABLE #commits (id {serial}, owner {name} NOT NULL, ended {integer} NOT NULL);
CREATE INDEX #commits_by_end ON #commits (ended);
-- A step without a source makes a directory.
CREATE TABLE #steps (
    commit_id {integer} NOT NULL, position {integer} NOT NULL, source {path}, target {path} NOT NULL,
    PRIMARY KEY (commit_id, position)
) {clustered};
CREATE TABLE #moves (
    commit_id {integer} NOT NULL, position {integer} NOT NULL, source {path} NOT NULL, target {path} NOT NULL,
    is_directory {integer} NOT NULL, size {integer} NOT NULL, modified {integer} NOT NULL, file_id {integer} NOT NULL,
    PRIMARY KEY (commit_id, position)
) {clustered};
CREATE INDEX #moves_by_source ON #moves (source);
CREATE INDEX #moves_by_target ON #moves (target);
CREATE TABLE #trash (
    location {path} PRIMARY KEY, commit_id {integer} NOT NULL, expires {integer} NOT NULL
) {clustered};
CREATE INDEX #trash_by_expiry ON #trash (expires);

CREATE TABLE #write_ids (table_id {integer} PRIMARY KEY, latest {integer} NOT NULL);
CREATE TABLE #transactions (id {serial}, aborted {integer} NOT NULL, body {json} NOT NULL);
CREATE TABLE #open_writes (
    transaction_id {integer} NOT NULL, table_id {integer} NOT NULL, write_id {integer} NOT NULL
);
CREATE TABLE #compactions (id {serial}, body {json} NOT NULL);
