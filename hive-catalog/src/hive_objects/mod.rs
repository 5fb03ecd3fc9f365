//! Our model as the objects of Hive's metastore, and back.
//!
//! Hive's objects hold more than the model does. So an `update` writes only what differs between the model as it was
//! seen and as it is to be, and leaves the rest of the object alone. A new object is an update of a blank one.

mod constraints;
mod statistics;
mod storage;

use hive_serde::Properties;
use hive_thrift::metastore as hms;

pub(crate) use constraints::{read_constraints, write_constraints};
pub(crate) use statistics::{read_statistics, write_statistics};
pub(crate) use storage::{read_fields, read_storage, write_fields};

use self::storage::{blank_storage, update_storage};
use crate::{
    Database, Function, Location, Owner, Partition, Resource, Result, StorageDescriptor, Table, TableKind, TableName,
    ViewText,
};

const KINDS: [(TableKind, &str); 4] = [
    (TableKind::Managed, "MANAGED_TABLE"),
    (TableKind::External, "EXTERNAL_TABLE"),
    (TableKind::View, "VIRTUAL_VIEW"),
    (TableKind::MaterializedView, "MATERIALIZED_VIEW"),
];
/// Where Spark notes the database in which a view's names are looked up.
const VIEW_DATABASE_KEYS: [&str; 2] = ["view.catalogAndNamespace.part.1", "view.default.database"];
const NATIVE_DATABASE: i32 = 1;

fn catalog() -> Option<String> {
    Some(hms::CATALOG.to_owned())
}

pub(crate) fn read_location(text: &Option<String>) -> Result<Option<Location>> {
    text.as_deref().filter(|text| !text.is_empty()).map(Location::parse).transpose()
}

fn update_location(text: &mut Option<String>, seen: &Option<Location>, new: &Option<Location>) {
    if seen != new {
        *text = new.as_ref().map(Location::to_string);
    }
}

fn update_properties(parameters: &mut Properties, seen: &Properties, new: &Properties) {
    parameters.retain(|key, _| new.contains_key(key) || !seen.contains_key(key));
    let changed = new.iter().filter(|(key, value)| seen.get(*key) != Some(value));
    parameters.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
}

fn read_owner(name: &Option<String>, kind: Option<i32>) -> Owner {
    Owner { name: name.clone().unwrap_or_default(), is_role: kind == Some(hms::ROLE) }
}

fn write_owner(owner: &Owner) -> (Option<String>, Option<i32>) {
    (Some(owner.name.clone()), Some(if owner.is_role { hms::ROLE } else { hms::USER }))
}

pub(crate) fn read_database(raw: &hms::Database) -> Result<Database> {
    Ok(Database {
        name: raw.name.to_lowercase(),
        comment: raw.description.clone().filter(|text| !text.is_empty()),
        location: read_location(&raw.location)?,
        managed_location: read_location(&raw.managed_location)?,
        owner: read_owner(&raw.owner, raw.owner_kind),
        properties: raw.parameters.clone(),
        create_time: raw.create_time.unwrap_or_default().into(),
    })
}

pub(crate) fn write_database(database: &Database) -> hms::Database {
    let mut raw = hms::Database {
        name: database.name.clone(),
        catalog: catalog(),
        create_time: Some(database.create_time as i32),
        kind: Some(NATIVE_DATABASE),
        ..Default::default()
    };
    update_database(&mut raw, &Database::default(), database);
    raw
}

pub(crate) fn update_database(raw: &mut hms::Database, seen: &Database, new: &Database) {
    if seen.comment != new.comment {
        raw.description.clone_from(&new.comment);
    }
    if seen.owner != new.owner {
        (raw.owner, raw.owner_kind) = write_owner(&new.owner);
    }
    update_location(&mut raw.location, &seen.location, &new.location);
    update_location(&mut raw.managed_location, &seen.managed_location, &new.managed_location);
    update_properties(&mut raw.parameters, &seen.properties, &new.properties);
}

pub(crate) fn kind_name(kind: TableKind) -> &'static str {
    KINDS.iter().find(|(known, _)| *known == kind).map_or("", |(_, name)| name)
}

/// The table without its id, constraints and column statistics, which are not part of Hive's object.
pub fn read_table(raw: &hms::Table) -> Result<Table> {
    let kind = KINDS.iter().find(|(_, name)| *name == raw.kind).map_or(TableKind::Managed, |(kind, _)| *kind);
    let name = TableName::new(&raw.database, &raw.name);
    let view = matches!(kind, TableKind::View | TableKind::MaterializedView).then(|| ViewText {
        original: raw.original_text.clone().unwrap_or_default(),
        expanded: raw.expanded_text.clone().or_else(|| raw.original_text.clone()).unwrap_or_default(),
        database: VIEW_DATABASE_KEYS.iter().find_map(|key| raw.parameters.get(*key)).unwrap_or(&name.database).clone(),
        rewrite_enabled: raw.rewrite_enabled.unwrap_or_default(),
    });
    Ok(Table {
        kind,
        owner: read_owner(&raw.owner, raw.owner_kind),
        create_time: raw.create_time.into(),
        location: if kind == TableKind::View { None } else { read_location(&raw.storage.location)? },
        storage: read_storage(&name, &raw.storage)?,
        partition_keys: read_fields(&name, &raw.partition_keys)?,
        properties: raw.parameters.clone(),
        view,
        name,
        ..Table::default()
    })
}

pub fn write_table(table: &Table) -> hms::Table {
    let mut raw = hms::Table {
        create_time: table.create_time as i32,
        storage: blank_storage(),
        kind: kind_name(TableKind::default()).to_owned(),
        rewrite_enabled: Some(false),
        catalog: catalog(),
        owner_kind: Some(hms::USER),
        ..Default::default()
    };
    update_table(&mut raw, &Table::default(), table);
    raw
}

pub(crate) fn update_table(raw: &mut hms::Table, seen: &Table, new: &Table) {
    (raw.database, raw.name) = (new.name.database.clone(), new.name.name.clone());
    if seen.kind != new.kind {
        raw.kind = kind_name(new.kind).to_owned();
    }
    if seen.owner != new.owner {
        (raw.owner, raw.owner_kind) = write_owner(&new.owner);
    }
    if seen.partition_keys != new.partition_keys {
        raw.partition_keys = write_fields(&new.partition_keys);
    }
    if let Some(text) = new.view.as_ref().filter(|_| seen.view != new.view) {
        (raw.original_text, raw.expanded_text) = (Some(text.original.clone()), Some(text.expanded.clone()));
        raw.rewrite_enabled = Some(text.rewrite_enabled);
    }
    update_location(&mut raw.storage.location, &seen.location, &new.location);
    update_storage(&mut raw.storage, &seen.storage, &new.storage);
    update_properties(&mut raw.parameters, &seen.properties, &new.properties);
}

/// Those that are stored like the one before share its descriptor.
pub fn read_partitions(table: &TableName, raws: Vec<hms::Partition>) -> Result<Vec<Partition>> {
    let mut last: Option<(hms::Storage, std::sync::Arc<StorageDescriptor>)> = None;
    let read = |raw: hms::Partition| {
        let mut raw_storage = raw.storage.unwrap_or_default();
        let location = read_location(&raw_storage.location.take())?;
        let storage = match &last {
            Some((same, storage)) if *same == raw_storage => storage.clone(),
            _ => {
                let storage = read_storage(table, &raw_storage)?.into();
                last.insert((raw_storage, storage)).1.clone()
            }
        };
        let (properties, create_time) = (raw.parameters, raw.create_time.into());
        Ok(Partition { location, properties, create_time, ..Partition::with_storage(storage, raw.values) })
    };
    raws.into_iter().map(read).collect()
}

pub fn write_partition(table: &TableName, partition: &Partition) -> hms::Partition {
    let mut raw = hms::Partition {
        values: partition.values.clone(),
        database: table.database.clone(),
        table: table.name.clone(),
        create_time: partition.create_time as i32,
        catalog: catalog(),
        ..Default::default()
    };
    update_partition(&mut raw, &Partition::with_storage(Default::default(), Vec::new()), partition);
    raw
}

pub(crate) fn update_partition(raw: &mut hms::Partition, seen: &Partition, new: &Partition) {
    let storage = raw.storage.get_or_insert_with(blank_storage);
    update_location(&mut storage.location, &seen.location, &new.location);
    update_storage(storage, &seen.storage, &new.storage);
    update_properties(&mut raw.parameters, &seen.properties, &new.properties);
}

pub(crate) fn read_function(raw: hms::Function) -> Function {
    let resource = |hms::Resource { kind, uri }| match kind {
        hms::FILE => Resource::File(uri),
        hms::ARCHIVE => Resource::Archive(uri),
        _ => Resource::Jar(uri),
    };
    Function {
        database: raw.database.to_lowercase(),
        name: raw.name.to_lowercase(),
        owner: read_owner(&raw.owner, raw.owner_kind),
        class_name: raw.class,
        resources: raw.resources.into_iter().map(resource).collect(),
        create_time: raw.create_time.into(),
    }
}

pub(crate) fn write_function(function: &Function) -> hms::Function {
    let resource = |resource: &Resource| match resource.clone() {
        Resource::Jar(uri) => hms::Resource { kind: hms::JAR, uri },
        Resource::File(uri) => hms::Resource { kind: hms::FILE, uri },
        Resource::Archive(uri) => hms::Resource { kind: hms::ARCHIVE, uri },
    };
    let (owner, owner_kind) = write_owner(&function.owner);
    hms::Function {
        name: function.name.clone(),
        database: function.database.clone(),
        class: function.class_name.clone(),
        owner,
        owner_kind,
        create_time: function.create_time as i32,
        kind: hms::JAVA_FUNCTION,
        resources: function.resources.iter().map(resource).collect(),
        catalog: catalog(),
    }
}

#[cfg(test)]
mod tests {
    use hive_serde::HiveType;

    use super::*;
    use crate::Field;

    #[test]
    fn an_update_leaves_what_the_model_lacks_and_what_others_changed() {
        let mut raw = write_table(&Table { name: TableName::new("d", "t"), ..Table::default() });
        (raw.retention, raw.storage.buckets, raw.storage.compressed, raw.rest) = (7, 0, true, vec![2, 0, 99, 1]);
        raw.storage.location = Some("file:///spelled//oddly/".into());
        raw.parameters = [("kept".to_owned(), "1".to_owned()), ("unset".to_owned(), "1".to_owned())].into();
        let seen = read_table(&raw).unwrap();
        raw.parameters.insert("kept".into(), "changed meanwhile".into());

        let (mut new, mut expected) = (seen.clone(), raw.clone());
        new.properties.remove("unset");
        new.storage.columns.push(Field::new("n", HiveType::Int));
        expected.parameters.remove("unset");
        expected.storage.columns.push(hms::FieldSchema { name: "n".into(), ty: "int".into(), comment: None });
        update_table(&mut raw, &seen, &new);
        assert_eq!(raw, expected);
    }
}
