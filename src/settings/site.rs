//! Hadoop's configuration files, such as hive-site.xml.

use std::path::Path;

use roxmltree::{Document, Node, ParsingOptions};

use crate::{Error, Result};

/// Deeper than this, files include each other in a circle.
const MAX_INCLUDE_DEPTH: usize = 16;

/// The names and values in the file and in those that it includes, in order.
pub(crate) fn read_site_file(path: &Path) -> Result<Vec<(String, String)>> {
    read(path, 0)
}

fn read(path: &Path, depth: usize) -> Result<Vec<(String, String)>> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::invalid(format!("cannot read {}: {cause}", path.display()));
    if depth > MAX_INCLUDE_DEPTH {
        return Err(unreadable(&"it includes itself"));
    }
    let text = std::fs::read_to_string(path).map_err(|error| unreadable(&error))?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&text, options).map_err(|error| unreadable(&error))?;
    let mut settings = Vec::new();
    for node in document.descendants() {
        if node.has_tag_name("property") {
            settings.extend(part(node, "name").zip(part(node, "value")));
        } else if node.has_tag_name("include") {
            let included =
                path.with_file_name("").join(node.attribute("href").unwrap_or_default().trim_start_matches("file:"));
            if included.exists() || !node.children().any(|child| child.has_tag_name("fallback")) {
                settings.extend(read(&included, depth + 1)?);
            }
        }
    }
    Ok(settings)
}

/// An empty value is no value, as in Hadoop.
fn part(property: Node, name: &str) -> Option<String> {
    let element = || property.children().find(|child| child.has_tag_name(name))?.text();
    property.attribute(name).or_else(element).map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
