//! Clauses that several statements share: columns, properties, partitions, formats, buckets and skew.

use super::Parser;
use crate::ast::{
    BinaryOp, Buckets, ColumnDef, Delimited, FileFormat, PartitionKey, PartitionSelector, PartitionSpec, Property,
    RowFormat, Skew, SortColumn, Storage, TablePartition,
};
use crate::{Error, Result};

/// A bucket's number has six digits in its file's name.
const MAX_BUCKETS: u32 = 1_000_000;

const SELECTOR_OPERATORS: [(&str, BinaryOp); 9] = [
    ("=", BinaryOp::Eq),
    ("==", BinaryOp::Eq),
    ("<>", BinaryOp::NotEq),
    ("!=", BinaryOp::NotEq),
    ("<", BinaryOp::Lt),
    ("<=", BinaryOp::LtEq),
    (">", BinaryOp::Gt),
    (">=", BinaryOp::GtEq),
    ("LIKE", BinaryOp::Like),
];

impl Parser<'_> {
    /// `name type [COMMENT 'text']`
    pub fn column(&mut self) -> Result<ColumnDef> {
        let name = self.ident_for("a column name")?;
        Ok(ColumnDef { name, ty: self.data_type()?, comment: self.clause("COMMENT", Self::string)? })
    }

    /// `('key' = 'value', ...)`
    pub fn properties(&mut self) -> Result<Vec<Property>> {
        self.paren_list(|p| {
            let key = p.string()?;
            p.equals()?;
            Ok((key, p.string()?))
        })
    }

    pub fn equals(&mut self) -> Result<()> {
        if self.eat("==") { Ok(()) } else { self.expect("=") }
    }

    pub fn table_partition(&mut self) -> Result<TablePartition> {
        Ok(TablePartition { table: self.object_name()?, partition: self.optional_partition()? })
    }

    pub fn optional_partition(&mut self) -> Result<Option<PartitionSpec>> {
        self.at("PARTITION (").then(|| self.partition()).transpose()
    }

    pub fn partition(&mut self) -> Result<PartitionSpec> {
        let start = self.here();
        self.expect("PARTITION")?;
        let keys = self.paren_list(|p| {
            let column = p.ident_for("a partition column")?;
            Ok(PartitionKey { column, value: p.eat_any(&["=", "=="]).then(|| p.constant()).transpose()? })
        })?;
        Ok(PartitionSpec { keys, span: self.since(start) })
    }

    /// `(a = 1, b < 'x')`
    pub fn partition_selector(&mut self) -> Result<PartitionSelector> {
        let start = self.here();
        let comparisons = self.paren_list(|p| {
            let column = p.ident_for("a partition column")?;
            let op = p.choose(&SELECTOR_OPERATORS).ok_or_else(|| p.expected("a comparison, such as = or <"))?;
            Ok((column, op, p.constant()?))
        })?;
        Ok(PartitionSelector { comparisons, span: self.since(start) })
    }

    pub fn storage(&mut self) -> Result<Storage> {
        let row_format = self.row_format()?;
        if self.at("STORED BY") {
            let handler = self.ahead(2).text;
            return Err(Error::unsupported(format!("the storage handler {handler} (STORED BY)"), self.here()));
        }
        Ok(Storage { row_format, file_format: self.clause("STORED AS", Self::file_format)? })
    }

    pub fn row_format(&mut self) -> Result<Option<RowFormat>> {
        self.clause("ROW FORMAT", |p| {
            if p.expect_choice(&[("DELIMITED", true), ("SERDE", false)])? {
                return Ok(RowFormat::Delimited(Box::new(p.delimited()?)));
            }
            Ok(RowFormat::SerDe {
                class: p.text()?,
                properties: p.list_clause("WITH SERDEPROPERTIES", Self::properties)?,
            })
        })
    }

    fn delimited(&mut self) -> Result<Delimited> {
        let terminator = |p: &mut Self| p.expect("TERMINATED BY").and_then(|()| p.text());
        let value = |p: &mut Self| terminator(p).map(|text| text.value);
        Ok(Delimited {
            fields: self.clause("FIELDS", value)?,
            escape: self.clause("ESCAPED BY", Self::string)?,
            collection_items: self.clause("COLLECTION ITEMS", value)?,
            map_keys: self.clause("MAP KEYS", value)?,
            lines: self.clause("LINES", terminator)?,
            null: self.clause("NULL DEFINED AS", Self::string)?,
        })
    }

    pub fn file_format(&mut self) -> Result<FileFormat> {
        if !self.eat("INPUTFORMAT") {
            return self.ident_for("a file format").map(FileFormat::Named);
        }
        let input = self.text()?;
        self.expect("OUTPUTFORMAT")?;
        let (output, serde) = (self.text()?, self.clause("SERDE", Self::text)?);
        // Hive has had no use for these two classes since HCatalog dropped its drivers.
        self.clause("INPUTDRIVER", Self::string)?;
        self.clause("OUTPUTDRIVER", Self::string)?;
        Ok(FileFormat::Classes { input, output, serde })
    }

    /// What follows CLUSTERED BY.
    pub fn buckets(&mut self) -> Result<Buckets> {
        let columns = self.idents()?;
        let sorted_by = self.list_clause("SORTED BY", |p| p.paren_list(Self::sort_column))?;
        self.expect("INTO")?;
        Ok(Buckets { columns, sorted_by, count: self.bucket_count()? })
    }

    /// `n BUCKETS`
    pub fn bucket_count(&mut self) -> Result<u32> {
        let place = self.here();
        let count = self.unsigned()?;
        if !(1..=MAX_BUCKETS).contains(&count) {
            return Err(Error::new(format!("the number of buckets must be from 1 to {MAX_BUCKETS}"), place));
        }
        self.expect("BUCKETS")?;
        Ok(count)
    }

    fn sort_column(&mut self) -> Result<SortColumn> {
        let column = self.ident()?;
        match self.direction() {
            (descending, Some(nulls_first)) if nulls_first == descending => {
                Err(Error::new("a table sorts only ASC NULLS FIRST or DESC NULLS LAST", self.since(column.span)))
            }
            (descending, _) => Ok(SortColumn { column, descending }),
        }
    }

    /// What follows SKEWED BY.
    pub fn skew(&mut self) -> Result<Skew> {
        let columns = self.idents()?;
        self.expect("ON")?;
        let value = |p: &mut Self| Ok(p.constant()?.text.unwrap_or_else(|| "NULL".to_owned()));
        let values = self.paren_list(|p| {
            let start = p.here();
            let values = if p.at("(") { p.paren_list(value)? } else { vec![value(p)?] };
            if values.len() != columns.len() {
                return Err(Error::new("expected one value for each skewed column", p.since(start)));
            }
            Ok(values)
        })?;
        Ok(Skew { columns, values, as_directories: self.eat("STORED AS DIRECTORIES") })
    }
}
