//! The exceptions that methods declare.

/// Each is a struct whose first field is a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Also stands for the exceptions that nobody tells from it.
    Meta,
    NoSuchObject,
    AlreadyExists,
    InvalidObject,
    InvalidOperation,
    NoSuchTransaction,
    TransactionAborted,
    NoSuchLock,
}

impl Fault {
    /// Those that are in the fields 1, 2 and so on of a method's result.
    pub fn declared_by(method: &str) -> &'static [Self] {
        use Fault::*;
        match method {
            "create_database" | "create_database_req" => &[AlreadyExists, InvalidObject, Meta],
            "create_function" | "translate_table_dryrun" => &[AlreadyExists, InvalidObject, Meta, NoSuchObject],
            _ if method.starts_with("create_table") => &[AlreadyExists, InvalidObject, Meta, NoSuchObject],
            _ if method.starts_with("add_partition") => &[InvalidObject, AlreadyExists, Meta],
            "drop_database" | "drop_database_req" => &[NoSuchObject, InvalidOperation, Meta],
            "alter_database" | "alter_database_req" => &[Meta, NoSuchObject],
            _ if method.starts_with("alter_") || method.starts_with("rename_") => &[InvalidOperation, Meta],
            _ if method.starts_with("drop_") || method.starts_with("add_") => &[NoSuchObject, Meta],
            _ if method.starts_with("update_") || method == "set_aggr_stats_for" => {
                &[NoSuchObject, InvalidObject, Meta]
            }
            "get_database"
            | "get_database_req"
            | "get_partitions"
            | "get_partitions_req"
            | "get_partitions_with_auth"
            | "get_partitions_ps_with_auth"
            | "get_partition_names"
            | "fetch_partition_names_req"
            | "get_table_statistics_req"
            | "get_partitions_statistics_req"
            | "get_aggr_stats_for" => &[NoSuchObject, Meta],
            "get_table_objects_by_name" | "get_table_objects_by_name_req" => &[Meta, InvalidOperation, NoSuchObject],
            "get_table" | "get_table_req" | "get_function" | "exchange_partitions" => &[Meta, NoSuchObject],
            _ if method.ends_with("_keys") || method.ends_with("_constraints") => &[Meta, NoSuchObject],
            _ if ["get_partition", "get_num_", "get_fields", "get_schema"].iter().any(|at| method.starts_with(at)) => {
                &[Meta, NoSuchObject]
            }
            "lock" | "commit_txn" => &[NoSuchTransaction, TransactionAborted],
            "check_lock" => &[NoSuchTransaction, TransactionAborted, NoSuchLock],
            "allocate_table_write_ids" => &[NoSuchTransaction, TransactionAborted, Meta],
            "heartbeat" => &[NoSuchLock, NoSuchTransaction, TransactionAborted],
            "get_valid_write_ids" => &[NoSuchTransaction, Meta],
            "abort_txn" => &[NoSuchTransaction],
            "unlock" => &[NoSuchLock],
            "open_txns" | "show_locks" | "show_compact" | "compact2" | "fire_listener_event" => &[],
            _ if method.starts_with("get_open_txns") => &[],
            _ => &[Meta],
        }
    }
}
