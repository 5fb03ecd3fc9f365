//! Hadoop's configuration files, such as hive-site.xml.

use std::path::Path;

use roxmltree::{Document, Node, ParsingOptions};

use crate::{Error, Result};

/// The names and values in the file, in order.
pub(crate) fn read_site_file(path: &Path) -> Result<Vec<(String, String)>> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::invalid(format!("cannot read {}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| unreadable(&error))?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&text, options).map_err(|error| unreadable(&error))?;
    if document.descendants().any(|node| node.has_tag_name("include")) {
        return Err(unreadable(&"XInclude is not supported"));
    }
    let properties = document.descendants().filter(|node| node.has_tag_name("property"));
    Ok(properties.filter_map(|property| Some((part(property, "name")?, part(property, "value")?))).collect())
}

/// An empty value is no value, as in Hadoop.
fn part(property: Node, name: &str) -> Option<String> {
    let element = || property.children().find(|child| child.has_tag_name(name))?.text();
    property.attribute(name).or_else(element).map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
