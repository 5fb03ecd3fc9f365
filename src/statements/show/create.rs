//! SHOW CREATE TABLE and SHOW CREATE DATABASE, in Hive's layout down to its trailing spaces.
//!
//! The text is one statement that recreates the object. So constraints stand in the column list, where Hive appends
//! ALTER statements that it cannot run itself.

use hive_catalog::{
    BasicStatistics, Bucketing, Constraint, ConstraintKind, Database, Field, Skew, StorageDescriptor, Table, TableKind,
};
use hive_serde::Properties;
use itertools::Itertools;

use crate::statements::quoting::{data_type, name, names, string};

pub(super) fn database(database: &Database) -> String {
    let mut lines = vec![format!("CREATE DATABASE {}", name(&database.name))];
    lines.extend(database.comment.iter().map(|comment| format!("COMMENT\n  {}", string(comment))));
    lines.extend(database.location.iter().map(|location| format!("LOCATION\n  {}", string(location.as_str()))));
    lines.extend(
        database.managed_location.iter().map(|location| format!("MANAGEDLOCATION\n  {}", string(location.as_str()))),
    );
    lines.extend(property_list("WITH DBPROPERTIES (", &database.properties, |_, _| true));
    lines.join("\n")
}

/// `qualified` is whether the user named the database.
pub(crate) fn table(table: &Table, qualified: bool) -> String {
    let title = if qualified { names([&table.name.database, &table.name.name], ".") } else { name(&table.name.name) };
    let partitioned_on = table
        .is_partitioned()
        .then(|| format!("PARTITIONED ON ({})", names(table.partition_keys.iter().map(|key| &key.name), ", ")));
    let comment = table.properties.get("comment").map(|comment| format!("COMMENT {}", string(comment)));
    let mut lines = Vec::new();
    match &table.view {
        Some(text) if table.kind == TableKind::View => {
            return format!("CREATE VIEW {} AS {}", [title].into_iter().chain(partitioned_on).join(" "), text.expanded);
        }
        Some(text) => {
            lines.push(format!(
                "CREATE MATERIALIZED VIEW {title}{}",
                if text.rewrite_enabled { "" } else { " DISABLE REWRITE" }
            ));
            lines.extend(comment.into_iter().chain(partitioned_on));
        }
        None => {
            let temporary = if table.temporary { "TEMPORARY " } else { "" };
            let external = if table.kind == TableKind::External { "EXTERNAL " } else { "" };
            let keys = table.constraints.iter().filter(|constraint| !is_on_column(constraint)).map(constraint);
            let elements = table.storage.columns.iter().map(|field| column(table, field)).chain(keys);
            lines.push(format!("CREATE {temporary}{external}TABLE {title}({})", indented(elements)));
            lines.extend(comment);
            if table.is_partitioned() {
                lines.push(format!(
                    "PARTITIONED BY ( {})",
                    indented(table.partition_keys.iter().map(|key| column(table, key)))
                ));
            }
        }
    }
    lines.extend(table.storage.bucketing.iter().map(buckets).chain(table.storage.skew.iter().map(skew)));
    lines.extend(formats(&table.storage));
    // A temporary table's directory ends with its session.
    let location = table.location.iter().filter(|_| !table.temporary || table.kind == TableKind::External);
    lines.extend(location.map(|location| format!("LOCATION\n  {}", string(location.as_str()))));
    let is_declared =
        |key: &str, _: &str| !["EXTERNAL", "comment"].contains(&key) && !BasicStatistics::KEYS.contains(&key);
    lines.extend(property_list("TBLPROPERTIES (", &table.properties, is_declared));
    lines.extend(table.view.iter().map(|text| format!("AS {}", text.expanded)));
    lines.join("\n")
}

/// Each item on a line of its own.
fn indented(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("\n  {item}")).join(", ")
}

fn property_list(opening: &str, properties: &Properties, keep: impl Fn(&str, &str) -> bool) -> Option<String> {
    let kept = properties.iter().filter(|(key, value)| keep(key, value));
    let list = indented(kept.map(|(key, value)| format!("{}={}", string(key), string(value))));
    (!list.is_empty()).then(|| format!("{opening}{list})"))
}

fn column(table: &Table, field: &Field) -> String {
    let own = table.constraints.iter().filter(|each| is_on_column(each) && each.columns.contains(&field.name));
    let comment = field.comment.iter().map(|comment| format!("COMMENT {}", string(comment)));
    [name(&field.name), data_type(&field.ty)].into_iter().chain(own.map(constraint)).chain(comment).join(" ")
}

fn is_on_column(constraint: &Constraint) -> bool {
    matches!(constraint.kind, ConstraintKind::NotNull | ConstraintKind::Default(_) | ConstraintKind::Check(_))
        && !constraint.columns.is_empty()
}

fn constraint(constraint: &Constraint) -> String {
    let columns = names(&constraint.columns, ", ");
    let rule = match &constraint.kind {
        ConstraintKind::NotNull => "NOT NULL".to_owned(),
        ConstraintKind::Default(value) => format!("DEFAULT {value}"),
        ConstraintKind::Check(condition) => format!("CHECK ({condition})"),
        ConstraintKind::PrimaryKey => format!("PRIMARY KEY ({columns})"),
        ConstraintKind::Unique => format!("UNIQUE ({columns})"),
        ConstraintKind::ForeignKey { parent, parent_columns } => {
            format!(
                "FOREIGN KEY ({columns}) REFERENCES {}({})",
                names([&parent.database, &parent.name], "."),
                names(parent_columns, ", ")
            )
        }
    };
    let enable = if constraint.enabled { "ENABLE" } else { "DISABLE" };
    let rely = if constraint.rely { "RELY" } else { "NORELY" };
    format!("CONSTRAINT {} {rule} {enable} NOVALIDATE {rely}", name(&constraint.name))
}

fn buckets(bucketing: &Bucketing) -> String {
    let mut text = format!("CLUSTERED BY ({})\n", indented(bucketing.columns.iter().map(|column| name(column))));
    if !bucketing.sorted_by.is_empty() {
        let order = bucketing
            .sorted_by
            .iter()
            .map(|sort| format!("{} {}", name(&sort.name), if sort.ascending { "ASC" } else { "DESC" }));
        text += &format!("SORTED BY ( {}) \n", indented(order));
    }
    text + &format!("INTO {} BUCKETS", bucketing.count)
}

fn skew(skew: &Skew) -> String {
    let values =
        skew.values.iter().map(|values| format!("({})", values.iter().map(|value| string(value)).join(","))).join(",");
    let directories = if skew.stored_as_directories { "\n  STORED AS DIRECTORIES" } else { "" };
    format!("SKEWED BY ({})\n  ON ({values}){directories}", names(&skew.columns, ","))
}

fn formats(storage: &StorageDescriptor) -> impl Iterator<Item = String> {
    let format = &storage.format;
    let is_declared = |key: &str, value: &str| (key, value) != ("serialization.format", "1");
    let properties =
        property_list("WITH SERDEPROPERTIES ( ", &storage.serde_properties, is_declared).map(|list| list + " ");
    [format!("ROW FORMAT SERDE \n  {} ", string(&format.serde))].into_iter().chain(properties).chain([
        format!("STORED AS INPUTFORMAT \n  {} ", string(&format.input_format)),
        format!("OUTPUTFORMAT \n  {}", string(&format.output_format)),
    ])
}
