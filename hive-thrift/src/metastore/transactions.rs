//! Locks, transactions and compactions.

use super::Parameters;
use crate::Bytes;

pub const SHARED_READ: i32 = 1;
pub const SHARED_WRITE: i32 = 2;
pub const EXCLUSIVE: i32 = 3;
/// From Hive 4 on. Before, SHARED_WRITE had its meaning.
pub const EXCLUSIVE_WRITE: i32 = 4;

pub const DATABASE_LEVEL: i32 = 1;
pub const TABLE_LEVEL: i32 = 2;
pub const PARTITION_LEVEL: i32 = 3;

pub const INSERTS: i32 = 2;
pub const UPDATES: i32 = 3;
pub const NOT_TRANSACTIONAL: i32 = 6;

pub const ACQUIRED: i32 = 1;
pub const WAITING: i32 = 2;

pub const ABORTED: i32 = 2;
pub const OPEN: i32 = 3;

pub const MINOR: i32 = 1;
pub const MAJOR: i32 = 2;

messages! {
    LockComponent {
        1 kind: i32, 2 level: i32, 3 database: String, 4 table: Option<String>, 5 partition: Option<String>,
        6 operation: Option<i32>, 7 is_transactional: Option<bool>
    }
    LockRequest {
        1 components: Vec<LockComponent>, 2 transaction: Option<i64>, 3 user: String, 4 host: String,
        5 agent: Option<String>
    }
    LockResponse { 1 id: i64, 2 state: i32 }
    /// One component of a lock. Times are in milliseconds, by the clock of the metastore's database.
    LockInfo {
        1 id: i64, 2 database: String, 3 table: Option<String>, 4 partition: Option<String>, 5 state: i32,
        6 kind: i32, 7 transaction: Option<i64>, 8 heartbeat: i64, 9 acquired: Option<i64>, 10 user: String,
        11 host: String, 13 agent: Option<String>, 14 blocked_by: Option<i64>, 16 component: Option<i64>
    }

    TransactionInfo {
        1 id: i64, 2 state: i32, 3 user: String, 4 host: String, 8 started: Option<i64>, 9 heartbeat: Option<i64>
    }
    /// All up to `highest` have committed, except the `unfinished`, of which `aborted` has a bit for each.
    OpenTransactions { 1 highest: i64, 2 unfinished: Vec<i64>, 3 lowest_open: Option<i64>, 4 aborted: Bytes }
    ValidWriteIds {
        1 table: String, 2 highest: i64, 3 invalid: Vec<i64>, 4 lowest_open: Option<i64>, 5 aborted: Bytes
    }

    CompactionRequest {
        1 database: String, 2 table: String, 3 partition: Option<String>, 4 kind: i32, 6 properties: Parameters,
        9 pool: Option<String>
    }
    CompactionResponse { 1 id: i64, 2 state: String, 3 is_accepted: bool, 4 error: Option<String> }
    CompactionInfo {
        1 database: String, 2 table: String, 3 partition: Option<String>, 4 kind: i32, 5 state: String,
        6 worker: Option<String>, 7 started: Option<i64>, 11 ended: Option<i64>, 13 id: i64, 14 error: Option<String>,
        17 initiator: Option<String>, 20 pool: Option<String>, 24 highest_write_id: Option<i64>
    }
}
