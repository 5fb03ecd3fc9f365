//! Statements that Hive has and we do not, refused by name.

use super::Parser;
use crate::{Error, Result};

const AUTHORIZATION: &str = "access is decided by the permissions of the warehouse's files";
const AUTOCOMMIT: &str = "each statement is a transaction of its own";
const INDEXES: &str = "Hive 3 removed indexes; ORC and Parquet files hold their own";
const LOCKS: &str = "statements take the locks that they need";
const WORKLOAD: &str = "there is no workload manager";
const CONNECTORS: &str = "there are no data connectors";
const SCHEDULER: &str = "there is no scheduler";

/// The first words of a statement, and the reason.
const STATEMENTS: &[(&str, &str)] = &[
    ("ALTER APPLICATION MAPPING", WORKLOAD),
    ("ALTER CONNECTOR", CONNECTORS),
    ("ALTER GROUP MAPPING", WORKLOAD),
    ("ALTER INDEX", INDEXES),
    ("ALTER POOL", WORKLOAD),
    ("ALTER RESOURCE PLAN", WORKLOAD),
    ("ALTER SCHEDULED QUERY", SCHEDULER),
    ("ALTER TRIGGER", WORKLOAD),
    ("ALTER USER MAPPING", WORKLOAD),
    ("COMMIT", AUTOCOMMIT),
    ("COMPILE", "there is no Groovy compiler"),
    ("CREATE APPLICATION MAPPING", WORKLOAD),
    ("CREATE CONNECTOR", CONNECTORS),
    ("CREATE GROUP MAPPING", WORKLOAD),
    ("CREATE INDEX", INDEXES),
    ("CREATE POOL", WORKLOAD),
    ("CREATE REMOTE DATABASE", CONNECTORS),
    ("CREATE RESOURCE PLAN", WORKLOAD),
    ("CREATE ROLE", AUTHORIZATION),
    ("CREATE SCHEDULED QUERY", SCHEDULER),
    ("CREATE TRIGGER", WORKLOAD),
    ("CREATE USER MAPPING", WORKLOAD),
    ("DESC CONNECTOR", CONNECTORS),
    ("DESCRIBE CONNECTOR", CONNECTORS),
    ("DISABLE WORKLOAD MANAGEMENT", WORKLOAD),
    ("DROP APPLICATION MAPPING", WORKLOAD),
    ("DROP CONNECTOR", CONNECTORS),
    ("DROP GROUP MAPPING", WORKLOAD),
    ("DROP INDEX", INDEXES),
    ("DROP POOL", WORKLOAD),
    ("DROP RESOURCE PLAN", WORKLOAD),
    ("DROP ROLE", AUTHORIZATION),
    ("DROP SCHEDULED QUERY", SCHEDULER),
    ("DROP TRIGGER", WORKLOAD),
    ("DROP USER MAPPING", WORKLOAD),
    ("ENABLE WORKLOAD MANAGEMENT", WORKLOAD),
    ("EXECUTE", "use variables in place of prepared statements"),
    ("GRANT", AUTHORIZATION),
    ("KILL QUERY", "cancel the statement from its client"),
    ("LOCK", LOCKS),
    ("OPTIMIZE TABLE", "it is for Iceberg tables; use ALTER TABLE ... CONCATENATE or COMPACT"),
    ("PREPARE", "use variables in place of prepared statements"),
    ("REPL", "use EXPORT and IMPORT"),
    ("REPLACE ACTIVE RESOURCE PLAN", WORKLOAD),
    ("REPLACE RESOURCE PLAN", WORKLOAD),
    ("REVOKE", AUTHORIZATION),
    ("ROLLBACK", AUTOCOMMIT),
    ("SET AUTOCOMMIT", AUTOCOMMIT),
    ("SET ROLE", AUTHORIZATION),
    ("SHOW CONNECTORS", CONNECTORS),
    ("SHOW CURRENT ROLES", AUTHORIZATION),
    ("SHOW FORMATTED INDEX", INDEXES),
    ("SHOW GRANT", AUTHORIZATION),
    ("SHOW INDEX", INDEXES),
    ("SHOW INDEXES", INDEXES),
    ("SHOW PRINCIPALS", AUTHORIZATION),
    ("SHOW RESOURCE", WORKLOAD),
    ("SHOW ROLE GRANT", AUTHORIZATION),
    ("SHOW ROLES", AUTHORIZATION),
    ("START TRANSACTION", AUTOCOMMIT),
    ("UNLOCK", LOCKS),
];

/// The first words of a form of ALTER TABLE.
const TABLE_CHANGES: &[&str] = &[
    "ARCHIVE",
    "CONVERT TO ICEBERG",
    "CREATE BRANCH",
    "CREATE OR REPLACE",
    "CREATE TAG",
    "DROP BRANCH",
    "DROP TAG",
    "EXECUTE",
    "SET PARTITION SPEC",
    "SET SKEWED LOCATION",
    "UNARCHIVE",
];

impl Parser<'_> {
    pub fn refuse_unbuilt(&self) -> Result<()> {
        match STATEMENTS.iter().find(|(phrase, _)| self.at(phrase)) {
            Some((phrase, reason)) => Err(Error::new(format!("{phrase} is not supported: {reason}"), self.here())),
            None => Ok(()),
        }
    }

    pub fn refuse_unbuilt_change(&self) -> Result<()> {
        match TABLE_CHANGES.iter().find(|phrase| self.at(phrase)) {
            Some(phrase) => Err(Error::unsupported(format!("ALTER TABLE ... {phrase}"), self.here())),
            None => Ok(()),
        }
    }
}
