//! CREATE, ALTER and DROP DATABASE.

use hive_catalog::{DEFAULT_DATABASE, Database, Owner};
use hive_dialect::ast::{AlterDatabase, CreateDatabase, Ident, Principal, Text};

use super::unless_exists;
use crate::session::StatementContext;
use crate::{Error, Result};

pub(crate) fn find(cx: &StatementContext, name: &Ident) -> Result<Database> {
    match cx.warehouse.find_database(&name.name)? {
        Some(database) => Ok(database),
        None => Err(Error::invalid(cx.unknown_database(&name.name)?).at(name.span)),
    }
}

pub(super) fn create(cx: &StatementContext, create: &CreateDatabase) -> Result<()> {
    let location = |path: &Option<Text>| path.as_ref().map(|path| cx.location(path)).transpose();
    let database = Database {
        name: create.name.name.clone(),
        comment: create.comment.clone(),
        location: location(&create.location)?,
        managed_location: location(&create.managed_location)?,
        properties: create.properties.iter().cloned().collect(),
        ..Database::default()
    };
    unless_exists(create.if_not_exists, cx.warehouse.create_database(database))
        .map_err(|error| error.at(create.name.span))
}

pub(super) fn alter(cx: &StatementContext, name: &Ident, change: &AlterDatabase) -> Result<()> {
    let old = find(cx, name)?;
    let mut new = old.clone();
    match change {
        AlterDatabase::SetProperties(properties) => new.properties.extend(properties.iter().cloned()),
        AlterDatabase::SetOwner(principal) => new.owner = owner(principal)?,
        AlterDatabase::SetLocation(path) => new.location = Some(cx.location(path)?),
        AlterDatabase::SetManagedLocation(path) => new.managed_location = Some(cx.location(path)?),
    }
    Ok(cx.warehouse.alter_database(&old, new)?)
}

pub(super) fn owner(principal: &Principal) -> Result<Owner> {
    if principal.kind == "GROUP" {
        return Err(Error::unsupported("a GROUP as owner"));
    }
    Ok(Owner { name: principal.name.clone(), is_role: principal.kind == "ROLE" })
}

pub(super) fn drop(cx: &StatementContext, name: &Ident, if_exists: bool, cascade: bool) -> Result<()> {
    if if_exists && cx.warehouse.find_database(&name.name)?.is_none() {
        return Ok(());
    }
    find(cx, name)?;
    cx.warehouse.drop_database(&name.name, cascade).map_err(|error| Error::from(error).at(name.span))?;
    if cx.database == name.name {
        cx.session.choices().database = DEFAULT_DATABASE.to_owned();
    }
    Ok(())
}
