//! UPDATE, DELETE and MERGE, which write delete events and new rows in one commit.

use hive_catalog::{AcidKind, Destination, WriteMode, WriteTarget};
use hive_dialect::ast::ObjectName;
use hive_dialect::resolver::{ResolvedChange, Resolver};

use super::write::{Write, Writes};
use crate::session::StatementContext;
use crate::{Error, Result};

pub(super) fn plan(
    cx: &StatementContext,
    verb: &str,
    name: &ObjectName,
    resolve: impl FnOnce(&Resolver) -> hive_dialect::Result<ResolvedChange>,
) -> Result<Writes> {
    let table = cx.table(name)?;
    if table.acid() != Some(AcidKind::Full) {
        let message = format!(
            "{verb} needs a full transactional table, and {name} is not one; use INSERT OVERWRITE, \
             or keep the rows in a managed ORC table with TBLPROPERTIES ('transactional'='true')"
        );
        return Err(Error::invalid(message).at(name.span));
    }
    let ResolvedChange { source, deletes, inserts, .. } = cx.resolve(resolve)?;
    let destination = Destination::Table { partition: vec![None; table.partition_keys.len()], table: Box::new(table) };
    let targets = [(deletes, WriteMode::Delete), (inserts, WriteMode::Append)]
        .into_iter()
        .filter_map(|(rows, mode)| Some(Write::new(rows?, WriteTarget { destination: destination.clone(), mode })));
    Ok(Writes { source: source.map(|source| source.plan), targets: targets.collect() })
}
