//! Constraints, in DESCRIBE FORMATTED and DESCRIBE EXTENDED.

use hive_catalog::{Constraint, ConstraintKind, Table};
use itertools::Itertools;

use super::java_list;
use crate::statements::report::Report;

/// The table's constraints under their titles, in Hive's order.
fn by_kind(table: &Table) -> impl Iterator<Item = (&'static str, Vec<&Constraint>)> {
    let title = |constraint: &&Constraint| match constraint.kind {
        ConstraintKind::PrimaryKey => (0, "Primary Key"),
        ConstraintKind::ForeignKey { .. } => (1, "Foreign Keys"),
        ConstraintKind::Unique => (2, "Unique Constraints"),
        ConstraintKind::NotNull => (3, "Not Null Constraints"),
        ConstraintKind::Default(_) => (4, "Default Constraints"),
        ConstraintKind::Check(_) => (5, "Check Constraints"),
    };
    let groups = table.constraints.iter().sorted_by_key(|constraint| &constraint.name).into_group_map_by(title);
    groups.into_iter().sorted_by_key(|(title, _)| *title).map(|((_, title), constraints)| (title, constraints))
}

/// The labelled values for each of a constraint's columns.
fn details(constraint: &Constraint) -> Vec<Vec<(&'static str, String)>> {
    let columns = constraint.columns.iter().map(String::as_str).pad_using(1, |_| "null");
    let detail = |(index, column): (usize, &str)| {
        let (column, sequence) = (("Column Name", column.to_owned()), ("Key Sequence", (index + 1).to_string()));
        match &constraint.kind {
            ConstraintKind::PrimaryKey | ConstraintKind::NotNull => vec![column],
            ConstraintKind::Unique => vec![column, sequence],
            ConstraintKind::Default(value) => vec![column, ("Default Value", value.clone())],
            ConstraintKind::Check(condition) => vec![column, ("Check Value", condition.clone())],
            ConstraintKind::ForeignKey { parent, parent_columns } => {
                let parent_column = parent_columns.get(index).map_or("null", String::as_str);
                vec![("Parent Column Name", format!("{parent}.{parent_column}")), column, sequence]
            }
        }
    };
    columns.enumerate().map(detail).collect()
}

pub(super) fn add_formatted(report: &mut Report, table: &Table) {
    if !table.constraints.is_empty() {
        report.heading("# Constraints");
    }
    for (title, constraints) in by_kind(table) {
        report.heading(&format!("# {title}"));
        report.aligned(["Table:", &table.name.to_string()]);
        for constraint in constraints {
            report.aligned(["Constraint Name:", &constraint.name]);
            for detail in details(constraint) {
                match &detail[..] {
                    [(label, value)] => report.aligned([&format!("{label}:"), value]),
                    several => report.aligned(several.iter().map(|(label, value)| format!("{label}:{value}"))),
                }
            }
            if constraint.kind != ConstraintKind::PrimaryKey {
                report.blank();
            }
        }
    }
}

pub(super) fn add_extended(report: &mut Report, table: &Table) {
    for (index, (title, constraints)) in by_kind(table).enumerate() {
        let list = match constraints[..] {
            [key] if key.kind == ConstraintKind::PrimaryKey => {
                format!("{}, Constraint Name: {}", java_list(&key.columns), key.name)
            }
            _ => format!("[{}]", constraints.into_iter().map(braced).join(",")),
        };
        report.bare(
            (index == 0)
                .then(|| "Constraints".to_owned())
                .into_iter()
                .chain([format!("{title} for {}:{list}", table.name)]),
        );
    }
}

fn braced(constraint: &Constraint) -> String {
    let column = |detail: Vec<(&str, String)>| {
        let text = detail.iter().map(|(label, value)| format!("{label}: {value}")).join(", ");
        if detail.len() == 1 { text } else { format!("({text})") }
    };
    format!(" {{Constraint Name: {}, {}}}", constraint.name, details(constraint).into_iter().map(column).join(", "))
}
