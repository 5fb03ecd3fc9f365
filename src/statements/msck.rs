//! MSCK, which compares a table's partitions with the directories that are there.

use std::collections::{BTreeMap, HashSet};

use hive_catalog::layout::{is_hidden, partition_name, unescape};
use hive_catalog::{Field, FileStatus, Location, Partition, PartitionFilter, Table, concurrently};
use hive_dialect::ast::Msck;
use itertools::Itertools;

use super::partitions;
use crate::session::StatementContext;
use crate::{Error, Output, Result};

const VALIDATION: &str = "hive.msck.path.validation";

pub(super) fn run(cx: &StatementContext, msck: &Msck) -> Result<Output> {
    let table = cx.table(&msck.table)?;
    let (dfs, name) = (cx.warehouse.warehouse().dfs(), &table.name.name);
    if dfs.status(table.directory()?)?.is_none() {
        return Ok(report([format!("Tables missing on filesystem:\t{name}")]));
    }
    let known = cx.warehouse.partitions(&table, &PartitionFilter::default())?;
    let mut found = unknown_partitions(cx, &table, &known)?;
    let top = table.directory()?;
    let look = |partition: &Partition| partition.location.as_ref().map(|location| dfs.status(location)).transpose();
    let statuses = concurrently(&known, |partition| partition.location.as_ref().unwrap_or(top), look)?;
    let absent = known.into_iter().zip(statuses).filter(|(_, status)| !matches!(status, Some(Some(_))));
    let mut missing = absent.map(|(partition, _)| partition).collect_vec();
    if let Some(filter) = &msck.filter {
        for list in [&mut found, &mut missing] {
            let values = list.iter().map(|partition| partition.values.clone()).collect_vec();
            let mut verdicts = partitions::passing(cx, &table, &values, filter)?.into_iter();
            list.retain(|_| verdicts.next() == Some(true));
        }
    }
    let names =
        |list: &[Partition]| list.iter().map(|partition| format!("{name}:{}", partition.name(&table))).collect_vec();
    let findings = [("Partitions not in metastore:", &found), ("Partitions missing from filesystem:", &missing)];
    let findings = findings.into_iter().filter(|(_, list)| !list.is_empty());
    let mut lines = findings.map(|(title, list)| format!("{title}\t{}", names(list).join("\t"))).collect_vec();
    found.retain(|_| msck.repair && msck.add);
    missing.retain(|_| msck.repair && msck.drop);
    let database = &table.name.database;
    lines.extend(names(&found).iter().map(|name| format!("Repair: Added partition to metastore {name}")));
    lines.extend(
        names(&missing).iter().map(|name| format!("Repair: Dropped partition from metastore hive.{database}.{name}")),
    );
    if !found.is_empty() || !missing.is_empty() {
        cx.warehouse.repair_partitions(&table, found, &missing)?;
    }
    Ok(report(lines))
}

fn report(lines: impl IntoIterator<Item = String>) -> Output {
    Output::lines("result", lines)
}

/// The partitions whose directories are there but are not in the metastore, sorted by name.
fn unknown_partitions(cx: &StatementContext, table: &Table, known: &[Partition]) -> Result<Vec<Partition>> {
    // A partition's own location may have any name.
    let claimed: HashSet<_> = known.iter().filter_map(|partition| partition.location.as_ref()).collect();
    let mut level = vec![(table.directory()?.clone(), Vec::new())];
    for key in &table.partition_keys {
        let mut next = Vec::new();
        let dfs = cx.warehouse.warehouse().dfs();
        let listings = concurrently(&level, |(directory, _)| directory, |(directory, _)| dfs.list(directory))?;
        for ((_, values), entries) in level.iter().zip(listings) {
            for entry in entries.iter().filter(|at| !claimed.contains(&at.location)) {
                let value = value_in_name(cx, key, entry)?;
                next.extend(value.map(|value| (entry.location.clone(), [&values[..], &[value]].concat())));
            }
        }
        level = next;
    }
    let known: HashSet<_> = known.iter().map(|partition| &partition.values).collect();
    let mut found: BTreeMap<String, (Location, Vec<String>)> = BTreeMap::new();
    for (directory, values) in level.into_iter().filter(|(_, values)| !values.is_empty()) {
        let name = partition_name(&table.partition_keys, &values);
        if known.contains(&values) {
            cx.notices.add(format!("The files in {directory} are not read: partition {name} has another location."));
        } else if let Some((other, _)) = found.insert(name.clone(), (directory.clone(), values)) {
            return Err(Error::invalid(format!("{other} and {directory} are both partition {name}; merge them")));
        }
    }
    let template = Partition::new(table, Vec::new());
    let partition = |(location, values)| Partition { location: Some(location), values, ..template.clone() };
    Ok(found.into_values().map(partition).collect())
}

/// The value of `key` that a directory's name gives, or `None` if the entry is to be passed over.
fn value_in_name(cx: &StatementContext, key: &Field, entry: &FileStatus) -> Result<Option<String>> {
    let name = entry.location.name();
    let named = name.split_once('=').filter(|(named, _)| unescape(named).to_lowercase() == key.name);
    let problem = match named.map(|(_, value)| unescape(value)) {
        None if is_hidden(name) => return Ok(None),
        _ if !entry.is_directory => "is a file, where partitions are expected".to_owned(),
        None => format!("is not named {}=value", key.name),
        Some(value) if value == cx.warehouse.default_partition_name() => return Ok(Some(value)),
        Some(value) if key.ty.is_integer() => match value.parse::<i64>() {
            Ok(number) => return Ok(Some(number.to_string())),
            Err(_) => format!("has a value that is not of type {}", key.ty),
        },
        Some(value) if value.is_empty() => "has an empty value".to_owned(),
        Some(value) => return Ok(Some(value)),
    };
    let problem = format!("{} {problem}", entry.location);
    match cx.settings.get(VALIDATION).map(str::to_lowercase).as_deref() {
        Some("skip" | "ignore") => cx.notices.tally("skipped by MSCK".to_owned(), 1, move |count| {
            format!("MSCK passed over {count} of the table's entries. The first: {problem}")
        }),
        _ => return Err(Error::invalid(format!("{problem}; SET {VALIDATION}=skip passes over such entries"))),
    }
    Ok(None)
}
