//! The XML SerDe of `com.ibm.spss.hive.serde2.xml`. Each column has an XPath, `column.xpath.NAME`.
//!
//! The nodes that it selects become the column's value. An array has an element for each node. A
//! struct's field takes the children of the elements of its name, or the attributes of its name. A
//! map has an entry for each node, by default from its name to its content. A string takes the text
//! of a text node or an attribute, and the markup of an element.

mod node;

use arrow::array::ArrayRef;
use sxd_xpath::{Context, Factory, XPath};

use super::misfits::{Misfits, quoted};
use super::regex::parse_as_java;
use crate::format::{DecodeRequest, Decoder, FileSpec, SerDe};
use crate::nested::{Keep, Shape, struct_array};
use crate::text::CellParser;
use crate::{Column, Error, HiveType, Properties, Result, Zone};
use node::Node;

#[derive(Debug)]
pub(crate) struct Xml;

impl SerDe for Xml {
    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        let columns = request.columns().into_iter().map(|(_, column)| Ok((xpath_of(request.spec, &column)?, column)));
        let entries =
            request.spec.properties.iter().filter_map(|(name, rule)| {
                Some((name.strip_prefix("xml.map.specification.")?.to_owned(), rule.clone()))
            });
        let values = NodeDecoder {
            entry_rules: entries.collect(),
            zone: request.spec.time_zone,
            misfits: Misfits::new(request),
        };
        Ok(Box::new(XmlDecoder { columns: columns.collect::<Result<_>>()?, path: request.path.into(), values }))
    }
}

fn xpath_of(spec: &FileSpec, column: &Column) -> Result<String> {
    let name = format!("column.xpath.{}", column.name);
    let found = spec.properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(&name));
    let (_, xpath) = found.ok_or_else(|| Error::invalid(format!("the XML SerDe needs the property {name}")))?;
    compile(xpath).map(|_| xpath.clone())
}

fn compile(xpath: &str) -> Result<XPath> {
    // The parser and the evaluator recurse, as deep as the expression is long.
    const MAX_LENGTH: usize = 1000;
    let compiled = (xpath.len() <= MAX_LENGTH && xpath.matches(['(', '[']).count() <= 32)
        .then(|| Factory::new().build(xpath).ok()?)
        .flatten();
    compiled.ok_or_else(|| Error::invalid(format!("'{xpath}' is not an XPath, or is too long")))
}

struct XmlDecoder {
    columns: Vec<(String, Column)>,
    path: String,
    values: NodeDecoder,
}

impl XmlDecoder {
    /// For each column, the nodes of each record.
    fn select(&self, records: &[&[u8]]) -> Result<Vec<Vec<Vec<Node>>>> {
        // A compiled XPath cannot move between threads, so it lives for one batch.
        let xpaths = self.columns.iter().map(|(xpath, _)| compile(xpath)).collect::<Result<Vec<_>>>()?;
        let prefixes: Vec<&str> = self.columns.iter().flat_map(|(xpath, _)| prefixes(xpath)).collect();
        let mut selected = vec![Vec::new(); xpaths.len()];
        for record in self.values.misfits.texts(records) {
            let malformed = |reason: String| {
                Error::corrupt(&self.path, format!("the record {} {reason}", quoted(record.as_bytes())))
            };
            let package = sxd_document::parser::parse(record.trim())
                .map_err(|error| malformed(format!("is not XML ({error})")))?;
            let (root, mut context) = (package.as_document().root(), Context::new());
            let top = root.children().into_iter().find_map(|child| child.element());
            for prefix in &prefixes {
                context
                    .set_namespace(prefix, top.and_then(|top| top.namespace_uri_for_prefix(prefix)).unwrap_or(prefix));
            }
            for (xpath, selected) in xpaths.iter().zip(&mut selected) {
                let value = xpath
                    .evaluate(&context, root)
                    .map_err(|error| Error::invalid(format!("an XPath failed: {error}")))?;
                selected.push(Node::all_of(value).ok_or_else(|| malformed("nests too deep".into()))?);
            }
        }
        Ok(selected)
    }
}

/// Every word before a colon. The evaluator panics on a prefix that is not bound.
fn prefixes(xpath: &str) -> impl Iterator<Item = &str> {
    xpath.match_indices(':').flat_map(|(colon, _)| {
        let word = xpath[..colon]
            .rsplit(|letter: char| letter.is_ascii() && !letter.is_alphanumeric() && !"_-.".contains(letter))
            .next()
            .unwrap_or_default();
        word.char_indices().map(move |(start, _)| &word[start..])
    })
}

impl Decoder for XmlDecoder {
    fn skips_blank_records(&self) -> bool {
        true
    }

    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        let selected = self.select(records)?;
        let arrays = self.columns.iter().zip(selected).map(|((_, column), rows)| {
            let array =
                self.values.decode(&column.ty, &rows.iter().map(|nodes| nodes.iter().collect()).collect::<Vec<_>>());
            self.values.misfits.report(column);
            array
        });
        arrays.collect()
    }
}

struct NodeDecoder {
    /// By the name of an element, such as `@id->#content`.
    entry_rules: Properties,
    zone: Zone,
    misfits: Misfits,
}

impl NodeDecoder {
    /// A row without nodes is NULL.
    fn decode(&mut self, ty: &HiveType, rows: &[Vec<&Node>]) -> Result<ArrayRef> {
        let mut shape = Shape::with_capacity(rows.len());
        match ty {
            HiveType::Array(element) => {
                let mut elements = Vec::new();
                for nodes in rows {
                    elements.extend(nodes.iter().map(|node| vec![*node]));
                    shape.push(!nodes.is_empty(), elements.len());
                }
                shape.array(element, self.decode(element, &elements)?)
            }
            HiveType::Map(key, value) => {
                let (mut keys, mut values) = (Vec::new(), Vec::new());
                for nodes in rows {
                    for node in nodes {
                        let rule = self.entry_rules.get(node.name()).and_then(|rule| rule.split_once("->"));
                        let (key, value) = rule.unwrap_or(("element", "#content"));
                        keys.push(node.facet(key.trim()));
                        values.push(node.facet(value.trim()));
                    }
                    shape.push(!nodes.is_empty(), keys.len());
                }
                shape.map([key, value], [self.decode(key, &keys)?, self.decode(value, &values)?], Keep::Last)
            }
            HiveType::Struct(fields) => {
                let arrays = fields.iter().map(|field| {
                    let parts =
                        rows.iter().map(|nodes| nodes.iter().flat_map(|node| node.field(&field.name)).collect());
                    self.decode(&field.ty, &parts.collect::<Vec<_>>())
                });
                struct_array(
                    fields,
                    arrays.collect::<Result<_>>()?,
                    rows.iter().map(|nodes| !nodes.is_empty()).collect(),
                )
            }
            _ => {
                let texts: Vec<_> = rows.iter().map(|nodes| Node::string_of(nodes)).collect();
                let cells: Vec<_> = texts.iter().map(|text| text.as_deref().map(str::as_bytes)).collect();
                parse_as_java(
                    CellParser { cells: &cells, misfit: &mut |value| self.misfits.note(value, ty) },
                    ty,
                    self.zone,
                )
            }
        }
    }
}
