//! XML as Hive's parser reads it: without namespaces, and without reading any external entity.

use std::borrow::Cow;
use std::sync::LazyLock;

use hive_serde::{Error, Result};
use regex::Regex;
use roxmltree::{NodeType, ParsingOptions};
use sxd_document::Package;
use sxd_document::dom::Element;

/// The parser recurses on elements.
const MAX_DEPTH: usize = 200;
const MAX_UNDECLARED_PREFIXES: usize = 32;

/// Tags, and the constructs inside which `<` starts none.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let tag = r#"<(?<name>[^\s!?/<>]+)(?:[^<>"']|"[^<"]*"|'[^<']*')*>"#;
    Regex::new(&format!(r"(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|</|{tag}")).expect("the pattern is valid")
});

pub(super) fn parse(xml: &str) -> Result<Package> {
    check_depth(xml)?;
    let mut xml = Cow::from(xml);
    for _ in 0..=MAX_UNDECLARED_PREFIXES {
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let prefix = match roxmltree::Document::parse_with_options(&xml, options) {
            Ok(parsed) => return Ok(copied(parsed.root_element())),
            Err(roxmltree::Error::UnknownNamespace(prefix, _)) => prefix,
            Err(cause) => return Err(Error::invalid(format!("malformed XML: {cause}"))),
        };
        // A fragment of a larger document may use prefixes that it does not declare.
        let root_name = MARKUP.captures_iter(&xml).find_map(|groups| groups.name("name")).map_or(0, |name| name.end());
        xml.to_mut().insert_str(root_name, &format!(" xmlns:{prefix}='{prefix}'"));
    }
    Err(Error::invalid(format!("XML may have {MAX_UNDECLARED_PREFIXES} undeclared prefixes")))
}

fn check_depth(xml: &str) -> Result<()> {
    if xml.matches('<').count() <= MAX_DEPTH {
        return Ok(());
    }
    let mut depth = 0_usize;
    for markup in MARKUP.find_iter(xml) {
        match markup.as_str().as_bytes() {
            b"</" => depth = depth.saturating_sub(1),
            [_, b'!' | b'?', ..] | [.., b'/', _] => {}
            _ if depth == MAX_DEPTH => return Err(Error::invalid(format!("XML may nest {MAX_DEPTH} elements"))),
            _ => depth += 1,
        }
    }
    Ok(())
}

fn copied(root: roxmltree::Node<'_, '_>) -> Package {
    let package = Package::new();
    let document = package.as_document();
    let element = document.create_element(root.tag_name().name());
    document.root().append_child(element);
    copy_content(root, element);
    package
}

fn copy_content(from: roxmltree::Node<'_, '_>, to: Element<'_>) {
    let document = to.document();
    for attribute in from.attributes() {
        to.set_attribute_value(attribute.name(), attribute.value());
    }
    for child in from.children() {
        let text = child.text().unwrap_or_default();
        match (child.node_type(), child.pi()) {
            (NodeType::Element, _) => {
                let element = document.create_element(child.tag_name().name());
                to.append_child(element);
                copy_content(child, element);
            }
            (_, Some(pi)) => to.append_child(document.create_processing_instruction(pi.target, pi.value)),
            (NodeType::Comment, _) => to.append_child(document.create_comment(text)),
            _ => to.append_child(document.create_text(text)),
        }
    }
}
