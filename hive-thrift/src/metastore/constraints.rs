//! Constraints. One that has several columns is a row for each, with its `position` counted from 1.

messages! {
    PrimaryKey {
        1 database: String, 2 table: String, 3 column: String, 4 position: i32, 5 name: String, 6 enabled: bool,
        7 validated: bool, 8 rely: bool, 9 catalog: Option<String>
    }
    ForeignKey {
        1 parent_database: String, 2 parent_table: String, 3 parent_column: String, 4 database: String,
        5 table: String, 6 column: String, 7 position: i32, 10 name: String, 12 enabled: bool, 13 validated: bool,
        14 rely: bool, 15 catalog: Option<String>
    }
    Unique {
        1 catalog: Option<String>, 2 database: String, 3 table: String, 4 column: String, 5 position: i32,
        6 name: String, 7 enabled: bool, 8 validated: bool, 9 rely: bool
    }
    NotNull {
        1 catalog: Option<String>, 2 database: String, 3 table: String, 4 column: String, 5 name: String,
        6 enabled: bool, 7 validated: bool, 8 rely: bool
    }
    /// A DEFAULT or a CHECK.
    Rule {
        1 catalog: Option<String>, 2 database: String, 3 table: String, 4 column: Option<String>,
        5 expression: String, 6 name: String, 7 enabled: bool, 8 validated: bool, 9 rely: bool
    }
    Constraints {
        1 primary_keys: Vec<PrimaryKey>, 2 foreign_keys: Vec<ForeignKey>, 3 unique: Vec<Unique>,
        4 not_null: Vec<NotNull>, 5 defaults: Vec<Rule>, 6 checks: Vec<Rule>
    }
}
