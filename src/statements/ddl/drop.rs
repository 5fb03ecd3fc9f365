//! DROP and TRUNCATE of tables and views.

use hive_catalog::PartitionFilter;
use hive_dialect::ast::{ObjectKind, ObjectName, TablePartition};

use super::{kind_of, may_be_absent, wrong_kind};
use crate::session::StatementContext;
use crate::statements::partitions;
use crate::{Error, Result};

pub(super) fn table(
    cx: &StatementContext,
    kind: ObjectKind,
    name: &ObjectName,
    if_exists: bool,
    purge: bool,
) -> Result<()> {
    if may_be_absent(cx, if_exists) && cx.warehouse.find_table(&cx.table_name(name))?.is_none() {
        return Ok(());
    }
    let table = cx.table(name)?;
    if kind_of(&table) == kind {
        Ok(cx.warehouse.drop_table(&table, purge)?)
    } else if if_exists {
        cx.notices.add(format!("Nothing was dropped: {}", wrong_kind(&table, "DROP")));
        Ok(())
    } else {
        Err(Error::invalid(wrong_kind(&table, "DROP")).at(name.span))
    }
}

pub(super) fn truncate(cx: &StatementContext, target: &TablePartition, force: bool) -> Result<()> {
    let table = cx.table(&target.table)?;
    if kind_of(&table) != ObjectKind::Table {
        return Err(Error::invalid(format!("{} is a view, and cannot be truncated", table.name)).at(target.table.span));
    }
    let filter = match &target.partition {
        None => PartitionFilter::default(),
        Some(spec) => {
            let values = partitions::spec(cx, &table, spec)?;
            match values.iter().all(Option::is_some) {
                true => PartitionFilter::matching(
                    &partitions::single(cx, &table, spec)?.values.into_iter().map(Some).collect::<Vec<_>>(),
                ),
                false => PartitionFilter::matching(&values),
            }
        }
    };
    cx.warehouse.truncate(&table, &filter, force).map_err(|error| Error::from(error).at(target.table.span))
}
