//! Constraints, which Hive keeps as a row for each of their columns.

use std::collections::BTreeMap;

use hive_thrift::metastore as hms;

use super::catalog;
use crate::{Constraint, ConstraintKind, TableName};

/// Sorted by name.
pub(crate) fn read_constraints(raw: hms::Constraints) -> Vec<Constraint> {
    let mut rows = Vec::new();
    macro_rules! row {
        ($row:ident, $position:expr, $column:expr, $kind:expr) => {{
            let (enabled, validated, rely) = ($row.enabled, $row.validated, $row.rely);
            let columns = $column.into_iter().map(|column: String| column.to_lowercase()).collect();
            rows.push(($position, Constraint { name: $row.name, kind: $kind, columns, enabled, validated, rely }));
        }};
    }
    raw.primary_keys.into_iter().for_each(|key| row!(key, key.position, [key.column], ConstraintKind::PrimaryKey));
    raw.unique.into_iter().for_each(|key| row!(key, key.position, [key.column], ConstraintKind::Unique));
    raw.not_null.into_iter().for_each(|rule| row!(rule, 1, [rule.column], ConstraintKind::NotNull));
    raw.defaults.into_iter().for_each(|rule| row!(rule, 1, rule.column, ConstraintKind::Default(rule.expression)));
    raw.checks.into_iter().for_each(|rule| row!(rule, 1, rule.column, ConstraintKind::Check(rule.expression)));
    for key in raw.foreign_keys {
        let parent = TableName::new(&key.parent_database, &key.parent_table);
        let kind = ConstraintKind::ForeignKey { parent, parent_columns: vec![key.parent_column.to_lowercase()] };
        row!(key, key.position, [key.column], kind);
    }
    rows.sort_by_key(|(position, _)| *position);
    let mut whole = BTreeMap::<_, Constraint>::new();
    for (position, (_, row)) in rows.into_iter().enumerate() {
        // A client may leave the naming to the metastore. Its NOT NULLs, defaults and checks are then each their own.
        let is_apart = row.name.is_empty() && !matches!(row.kind, ConstraintKind::PrimaryKey);
        let key = (row.name.clone(), is_apart.then_some(position));
        let Some(first) = whole.get_mut(&key) else {
            whole.insert(key, row);
            continue;
        };
        first.columns.extend(row.columns);
        if let (
            ConstraintKind::ForeignKey { parent_columns, .. },
            ConstraintKind::ForeignKey { parent_columns: more, .. },
        ) = (&mut first.kind, row.kind)
        {
            parent_columns.extend(more);
        }
    }
    whole.into_values().collect()
}

pub(crate) fn write_constraints<'a>(
    table: &TableName,
    constraints: impl IntoIterator<Item = &'a Constraint>,
) -> hms::Constraints {
    let mut raw = hms::Constraints::default();
    for Constraint { name, kind, columns, enabled, validated, rely } in constraints {
        macro_rules! row {
            ($kind:ident { $($field:ident: $value:expr),* }) => {
                hms::$kind {
                    catalog: catalog(),
                    database: table.database.clone(),
                    table: table.name.clone(),
                    name: name.clone(),
                    enabled: *enabled,
                    validated: *validated,
                    rely: *rely,
                    $($field: $value),*
                }
            };
        }
        let numbered = (1..).zip(columns.iter().cloned());
        let rule =
            |expression: &String| row!(Rule { column: columns.first().cloned(), expression: expression.clone() });
        match kind {
            ConstraintKind::PrimaryKey => {
                raw.primary_keys.extend(numbered.map(|(at, own)| row!(PrimaryKey { position: at, column: own })));
            }
            ConstraintKind::Unique => {
                raw.unique.extend(numbered.map(|(at, own)| row!(Unique { position: at, column: own })));
            }
            ConstraintKind::NotNull => raw.not_null.extend(numbered.map(|(_, own)| row!(NotNull { column: own }))),
            ConstraintKind::Default(value) => raw.defaults.push(rule(value)),
            ConstraintKind::Check(condition) => raw.checks.push(rule(condition)),
            ConstraintKind::ForeignKey { parent, parent_columns } => {
                raw.foreign_keys.extend(numbered.zip(parent_columns).map(|((at, own), theirs)| {
                    row!(ForeignKey {
                        position: at,
                        column: own,
                        parent_database: parent.database.clone(),
                        parent_table: parent.name.clone(),
                        parent_column: theirs.clone()
                    })
                }));
            }
        }
    }
    raw
}
