//! The properties that make a table transactional, and what they demand of it.

use hive_serde::Properties;

use crate::model::is_true;
use crate::{AcidKind, Error, Result, Table, TableKind};

const TRANSACTIONAL: &str = "transactional";
const FLAVOUR: &str = "transactional_properties";

/// Makes a new table transactional if it does not say, and the settings ask for that.
pub(crate) fn apply_defaults(table: &mut Table, settings: &Properties) {
    let says = table.properties.keys().any(|key| key.eq_ignore_ascii_case(TRANSACTIONAL));
    if says || table.kind != TableKind::Managed || table.temporary {
        return;
    }
    let full = is_true(settings, "hive.create.as.acid") || is_true(settings, "metastore.create.as.acid");
    let flavour = match () {
        () if full && table.storage.format.is_orc() && !is_sorted(table) => "default",
        () if is_true(settings, "hive.create.as.insert.only") => "insert_only",
        () => return,
    };
    table.properties.insert(TRANSACTIONAL.to_owned(), "true".to_owned());
    table.properties.entry(FLAVOUR.to_owned()).or_insert_with(|| flavour.to_owned());
}

/// Spells the properties as Hive stores them, and refuses a table that cannot be what they say.
pub(crate) fn settle(table: &mut Table, was: Option<AcidKind>) -> Result<()> {
    let name = table.name.clone();
    let refuse = |reason: &str| Err(Error::invalid(format!("{name} {reason}")));
    let transactional = match take(&mut table.properties, TRANSACTIONAL).as_deref() {
        Some("true") => true,
        None if table.properties.contains_key(FLAVOUR) && was.is_none() => {
            return refuse("has 'transactional_properties' without 'transactional'='true'");
        }
        Some("false") | None => false,
        Some(_) => return refuse("has a 'transactional' property that is neither 'true' nor 'false'"),
    };
    if transactional {
        let flavour = take(&mut table.properties, FLAVOUR).unwrap_or_else(|| "default".to_owned());
        if !["default", "insert_only"].contains(&flavour.as_str()) {
            return refuse("has 'transactional_properties' that are neither 'default' nor 'insert_only'");
        }
        table.properties.extend([(TRANSACTIONAL.to_owned(), "true".to_owned()), (FLAVOUR.to_owned(), flavour)]);
    }
    match (was, table.acid()) {
        (None, None) => Ok(()),
        (Some(_), None) => refuse("cannot stop being transactional; copy its rows with CREATE TABLE ... AS SELECT"),
        (Some(AcidKind::Full), Some(AcidKind::InsertOnly)) => {
            refuse("cannot become insert-only; copy its rows with CREATE TABLE ... AS SELECT")
        }
        _ if table.kind == TableKind::External => refuse("cannot be transactional, because it is an external table"),
        _ if table.kind == TableKind::View => refuse("cannot be transactional, because it is a view"),
        (_, Some(AcidKind::Full)) if !table.storage.format.is_orc() => refuse(
            "must be stored as ORC to be transactional; for another format, add 'transactional_properties'='insert_only'",
        ),
        (_, Some(AcidKind::Full)) if is_sorted(table) => {
            refuse("cannot be both transactional and SORTED BY, since its rows are kept in the order of their ids")
        }
        _ => Ok(()),
    }
}

fn is_sorted(table: &Table) -> bool {
    table.storage.bucketing.as_ref().is_some_and(|bucketing| !bucketing.sorted_by.is_empty())
}

/// Removes a property however its key is spelled, and gives its value in lower case.
fn take(properties: &mut Properties, key: &str) -> Option<String> {
    // Other spellings sort before the lower-case one, and are newer than it.
    let mut values =
        properties.extract_if(.., |other, _| other.eq_ignore_ascii_case(key)).collect::<Vec<_>>().into_iter();
    values.next().map(|(_, value)| value.to_lowercase())
}
