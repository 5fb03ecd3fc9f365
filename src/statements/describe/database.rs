//! DESCRIBE DATABASE.

use hive_catalog::Location;
use hive_dialect::ast::Ident;
use serde_json::json;

use super::{java_map, owner_type};
use crate::session::StatementContext;
use crate::statements::report::Report;
use crate::statements::{ddl, json};
use crate::{Output, Result};

pub(super) fn run(cx: &StatementContext, name: &Ident, extended: bool) -> Result<Output> {
    const NAMES: [&str; 9] = [
        "db_name",
        "comment",
        "location",
        "managedlocation",
        "owner_name",
        "owner_type",
        "connector_name",
        "remote_dbname",
        "parameters",
    ];
    let database = ddl::find_database(cx, name)?;
    if json::is_wanted(cx) {
        let object = json!({
            "database": database.name,
            "comment": database.comment,
            "location": database.location.as_ref().map(Location::as_str),
            "managedLocation": database.managed_location.as_ref().map(Location::as_str),
            "owner": database.owner.name,
            "ownerType": owner_type(&database.owner),
            "connector_name": "",
            "remote_dbname": "",
            "params": Some(&database.properties).filter(|properties| extended && !properties.is_empty()),
        });
        return Ok(json::output(NAMES[0], object));
    }
    let path = |location: Option<Location>| location.map(|location| location.to_string()).unwrap_or_default();
    let parameters = if database.properties.is_empty() { String::new() } else { java_map(&database.properties) };
    let mut report = Report::new(cx, if extended { &NAMES } else { &NAMES[..8] });
    report.bare([
        database.name,
        database.comment.unwrap_or_default(),
        path(database.location),
        path(database.managed_location),
        database.owner.name.clone(),
        owner_type(&database.owner).to_owned(),
        String::new(),
        String::new(),
        parameters,
    ]);
    Ok(report.finish())
}
