//! Databases, tables, partitions and functions.

use std::collections::BTreeMap;

use super::{Constraints, ForeignKey, NotNull, Parameters, PrimaryKey, Rule, Unique};

pub const USER: i32 = 1;
pub const ROLE: i32 = 2;

pub const JAR: i32 = 1;
pub const FILE: i32 = 2;
pub const ARCHIVE: i32 = 3;
pub const JAVA_FUNCTION: i32 = 1;

messages! {
    Database {
        1 name: String, 2 description: Option<String>, 3 location: Option<String>, 4 parameters: Parameters,
        6 owner: Option<String>, 7 owner_kind: Option<i32>, 8 catalog: Option<String>, 9 create_time: Option<i32>,
        10 managed_location: Option<String>, 11 kind: Option<i32>; rest
    }

    FieldSchema { 1 name: String, 2 ty: String, 3 comment: Option<String> }
    SerDe { 2 class: Option<String>, 3 parameters: Parameters; rest }
    Order { 1 column: String, 2 ascending: i32 }
    Skew { 1 columns: Vec<String>, 2 values: Vec<Vec<String>>, 3 locations: BTreeMap<Vec<String>, String>; rest }
    Storage {
        1 columns: Vec<FieldSchema>, 2 location: Option<String>, 3 input_format: Option<String>,
        4 output_format: Option<String>, 5 compressed: bool, 6 buckets: i32, 7 serde: SerDe,
        8 bucket_columns: Vec<String>, 9 sort_columns: Vec<Order>, 10 parameters: Parameters, 11 skew: Option<Skew>,
        12 skew_in_directories: Option<bool>; rest
    }

    Table {
        1 name: String, 2 database: String, 3 owner: Option<String>, 4 create_time: i32, 5 access_time: i32,
        6 retention: i32, 7 storage: Storage, 8 partition_keys: Vec<FieldSchema>, 9 parameters: Parameters,
        10 original_text: Option<String>, 11 expanded_text: Option<String>, 12 kind: String,
        15 rewrite_enabled: Option<bool>, 17 catalog: Option<String>, 18 owner_kind: Option<i32>,
        25 id: Option<i64>; rest
    }
    Partition {
        1 values: Vec<String>, 2 database: String, 3 table: String, 4 create_time: i32, 5 access_time: i32,
        6 storage: Option<Storage>, 7 parameters: Parameters, 9 catalog: Option<String>; rest
    }

    Resource { 1 kind: i32, 2 uri: String }
    Function {
        1 name: String, 2 database: String, 3 class: String, 4 owner: Option<String>, 5 owner_kind: Option<i32>,
        6 create_time: i32, 7 kind: i32, 8 resources: Vec<Resource>, 9 catalog: Option<String>
    }

    /// Options of a call.
    Context { 1 properties: Parameters }

    CreateDatabase {
        1 name: String, 2 description: Option<String>, 3 location: Option<String>, 4 parameters: Parameters,
        6 owner: Option<String>, 7 owner_kind: Option<i32>, 10 managed_location: Option<String>, 11 kind: Option<i32>
    }
    CreateTable {
        1 table: Table, 2 context: Option<Context>, 3 primary_keys: Vec<PrimaryKey>, 4 foreign_keys: Vec<ForeignKey>,
        5 unique: Vec<Unique>, 6 not_null: Vec<NotNull>, 7 defaults: Vec<Rule>, 8 checks: Vec<Rule>,
        9 capabilities: Vec<String>
    }
    GetTables { 1 database: String, 2 names: Option<Vec<String>>, 8 pattern: Option<String> }
    AlterTable {
        2 database: String, 3 name: String, 4 table: Table, 5 context: Context, 10 expected_key: Option<String>,
        11 expected_value: Option<String>
    }
    GetPartitions {
        2 database: String, 3 table: String, 4 values: Vec<String>, 5 limit: Option<i16>, 13 names: Option<Vec<String>>
    }
    AddPartitions {
        1 database: String, 2 table: String, 3 partitions: Vec<Partition>, 4 if_not_exists: bool,
        5 needs_result: Option<bool>, 9 columns: Option<Vec<FieldSchema>>
    }
    AlterPartitions {
        2 database: String, 3 table: String, 4 partitions: Vec<Partition>, 9 columns: Option<Vec<FieldSchema>>
    }
    /// A union. An expression is a Java object in Kryo's format.
    PartitionChoice { 1 names: Option<Vec<String>>, 2 expressions: Option<Vec<()>> }
    DropPartitions {
        1 database: String, 2 table: String, 3 choice: PartitionChoice, 4 deletes_data: bool, 5 if_exists: bool,
        7 context: Option<Context>, 8 needs_result: Option<bool>
    }
}

impl CreateTable {
    pub fn new(table: Table, constraints: Constraints) -> Self {
        let Constraints { primary_keys, foreign_keys, unique, not_null, defaults, checks } = constraints;
        Self { table, primary_keys, foreign_keys, unique, not_null, defaults, checks, ..Self::default() }
    }

    pub fn into_parts(self) -> (Table, Constraints) {
        let Self { table, primary_keys, foreign_keys, unique, not_null, defaults, checks, .. } = self;
        (table, Constraints { primary_keys, foreign_keys, unique, not_null, defaults, checks })
    }
}
