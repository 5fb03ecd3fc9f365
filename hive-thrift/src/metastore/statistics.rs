//! The statistics of columns.

use crate::Bytes;

messages! {
    Booleans { 1 trues: i64, 2 falses: i64, 3 nulls: i64 }
    Longs { 1 min: Option<i64>, 2 max: Option<i64>, 3 nulls: i64, 4 distinct: i64 }
    Doubles { 1 min: Option<f64>, 2 max: Option<f64>, 3 nulls: i64, 4 distinct: i64 }
    /// Binary values have no `distinct`.
    Strings { 1 max_length: i64, 2 average_length: f64, 3 nulls: i64, 4 distinct: Option<i64> }
    /// In two's complement, with the highest byte first.
    Decimal { 1 unscaled: Bytes, 3 scale: i16 }
    Decimals { 1 min: Option<Decimal>, 2 max: Option<Decimal>, 3 nulls: i64, 4 distinct: i64 }
    /// Days or seconds since the epoch.
    Times { 1 min: Option<(i64,)>, 2 max: Option<(i64,)>, 3 nulls: i64, 4 distinct: i64 }
    /// A union.
    StatisticsData {
        1 booleans: Option<Booleans>, 2 longs: Option<Longs>, 3 doubles: Option<Doubles>, 4 strings: Option<Strings>,
        5 binaries: Option<Strings>, 6 decimals: Option<Decimals>, 7 dates: Option<Times>, 8 timestamps: Option<Times>
    }
    ColumnStatistics { 1 column: String, 2 ty: String, 3 data: StatisticsData }
    StatisticsSubject { 1 is_table: bool, 2 database: String, 3 table: String, 4 partition: Option<String> }
    Statistics { 1 subject: StatisticsSubject, 2 columns: Vec<ColumnStatistics>, 4 engine: String }
}
