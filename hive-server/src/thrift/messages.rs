//! Requests and responses. Calls whose messages have the same shape share a struct.

use hive_serde::Properties;
use hive_thrift::structs;
pub use hive_thrift::{ApplicationException, UNKNOWN_METHOD};

use super::columns::RowSet;
use super::types::Schema;
use super::{Bytes, Wire};

/// Protocol versions count from 0 on the wire. Version 6 brought results by column.
pub const VERSION_6: i32 = 5;
pub const VERSION_10: i32 = 9;

pub mod status_code {
    pub const SUCCESS_WITH_INFO: i32 = 1;
    pub const ERROR: i32 = 3;
}

pub mod state {
    pub const RUNNING: i32 = 1;
    pub const FINISHED: i32 = 2;
    pub const CANCELED: i32 = 3;
    pub const CLOSED: i32 = 4;
    pub const ERROR: i32 = 5;
    pub const TIMED_OUT: i32 = 8;
}

pub const FETCH_NEXT: i32 = 0;
pub const FETCH_FIRST: i32 = 4;
pub const FETCH_LOG: i16 = 1;

structs! {
    Status { 1 code: i32, 3 sql_state: Option<String>, 4 error_code: Option<i32>, 5 message: Option<String> }

    #[derive(PartialEq, Eq, Hash)]
    Id { 1 guid: Bytes, 2 secret: Bytes }
    SessionHandle { 1 id: Id }
    OperationHandle { 1 id: Id, 2 kind: i32, 3 has_result_set: bool }

    OpenRequest { 1 version: i32, 2 user: Option<String>, 4 configuration: Properties }
    SessionRequest { 1 session: SessionHandle }
    OperationRequest { 1 operation: OperationHandle }
    InfoRequest { 1 session: SessionHandle, 2 kind: i32 }
    ExecuteRequest {
        1 session: SessionHandle, 2 statement: String, 3 overlay: Option<Properties>, 4 is_async: bool,
        5 timeout_seconds: i64,
    }
    FetchRequest { 1 operation: OperationHandle, 2 orientation: i32, 3 max_rows: i64, 4 kind: i16 }

    /// For catalogs, schemas, tables, functions, keys and types.
    ObjectsRequest { 1 session: SessionHandle, 3 schema: Option<String>, 4 name: Option<String>, 5 types: Vec<String> }
    ColumnsRequest { 1 session: SessionHandle, 3 schema: Option<String>, 4 table: Option<String>, 5 column: Option<String> }
    ReferencesRequest {
        1 session: SessionHandle, 3 parent_schema: Option<String>, 4 parent_table: Option<String>,
        6 schema: Option<String>, 7 table: Option<String>,
    }

    StatusResponse { 1 status: Status }
    OpenResponse { 1 status: Status, 2 version: i32, 3 session: Option<SessionHandle>, 4 configuration: Properties }
    OperationResponse { 1 status: Status, 2 operation: Option<OperationHandle> }
    InfoValue { 1 text: Option<String>, 6 length: Option<i64> }
    InfoResponse { 1 status: Status, 2 value: InfoValue }
    ProgressResponse {
        1 status: Status, 2 state: Option<i32>, 3 sql_state: Option<String>, 4 error_code: Option<i32>,
        5 message: Option<String>, 7 started: Option<i64>, 8 completed: Option<i64>, 9 has_result_set: Option<bool>,
        11 rows_written: Option<i64>,
    }
    SchemaResponse { 1 status: Status, 2 schema: Option<Schema> }
    FetchResponse { 1 status: Status, 2 has_more: bool, 3 rows: Option<RowSet> }
    QueryIdResponse { 1 id: String }
}

pub trait Response: Wire + Default {
    fn status(&mut self) -> &mut Status;
}

macro_rules! responses {
    ($($response:ty),*) => {$(
        impl Response for $response {
            fn status(&mut self) -> &mut Status {
                &mut self.status
            }
        }
    )*};
}

responses!(StatusResponse, OpenResponse, OperationResponse, ProgressResponse, SchemaResponse, FetchResponse);
