//! The nodes that an XPath selects, copied out of their document. Text is trimmed, and dropped if blank.

use itertools::Itertools;
use sxd_xpath::Value;
use sxd_xpath::nodeset::Node as Selected;

const MAX_DEPTH: usize = 200;

#[derive(Clone)]
pub enum Node {
    Text(String),
    /// The name, and the value, both as text nodes.
    Attribute(Box<[Node; 2]>),
    Element {
        name: Box<Node>,
        attributes: Vec<Node>,
        children: Vec<Node>,
    },
}

impl Node {
    /// Gives `None` for nodes that nest too deep.
    pub fn all_of(value: Value) -> Option<Vec<Self>> {
        match value {
            Value::Nodeset(nodes) => Self::copy(&nodes.document_order(), 0),
            other => Some(vec![Self::Text(other.into_string())]),
        }
    }

    fn copy(nodes: &[Selected], depth: usize) -> Option<Vec<Self>> {
        let mut copies = Vec::new();
        // The parser gives an entity or a CDATA section a text node of its own.
        let adjoin = |first: &Selected, second: &Selected| {
            matches!((first, second), (Selected::Text(_), Selected::Text(_)))
                && first.following_siblings().first() == Some(second)
        };
        for run in nodes.chunk_by(adjoin) {
            let name = Self::Text(run[0].expanded_name().map_or("", |name| name.local_part()).to_owned());
            match run[0] {
                Selected::Text(_) => {
                    let text = run.iter().map(Selected::string_value).join("");
                    copies
                        .extend(Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Self::Text(text.into())));
                }
                Selected::Attribute(attribute) => {
                    copies.push(Self::Attribute(Box::new([name, Self::Text(attribute.value().into())])))
                }
                Selected::Element(_) if depth == MAX_DEPTH => return None,
                Selected::Element(element) => {
                    let attributes =
                        Self::copy(&element.attributes().into_iter().map(Selected::Attribute).collect_vec(), depth)?;
                    copies.push(Self::Element {
                        name: Box::new(name),
                        attributes,
                        children: Self::copy(&run[0].children(), depth + 1)?,
                    });
                }
                Selected::Root(_) => copies.extend(Self::copy(&run[0].children(), depth)?),
                _ => {}
            }
        }
        Some(copies)
    }

    fn name_node(&self) -> Option<&Self> {
        match self {
            Self::Text(_) => None,
            Self::Attribute(parts) => Some(&parts[0]),
            Self::Element { name, .. } => Some(name),
        }
    }

    pub fn name(&self) -> &str {
        if let Some(Self::Text(name)) = self.name_node() { name } else { "" }
    }

    fn content(&self) -> Vec<&Self> {
        match self {
            Self::Text(_) => vec![self],
            Self::Attribute(parts) => vec![&parts[1]],
            Self::Element { children, .. } => children.iter().collect(),
        }
    }

    /// One side of a map's rule: `#content`, `@attribute`, or anything else for the node's name.
    pub fn facet(&self, facet: &str) -> Vec<&Self> {
        match (facet.strip_prefix('@'), self) {
            (Some(name), Self::Element { attributes, .. }) => {
                attributes.iter().filter(|attribute| attribute.name() == name).collect()
            }
            _ if facet.starts_with(['#', '@']) => self.content(),
            _ => self.name_node().into_iter().collect(),
        }
    }

    /// What this node gives to a struct's field: its own content, or that of its attribute or children.
    pub fn field(&self, name: &str) -> Vec<&Self> {
        let is_named = |node: &&Self| node.name().eq_ignore_ascii_case(name);
        match self {
            _ if is_named(&self) => self.content(),
            Self::Element { attributes, children, .. } => match attributes.iter().find(is_named) {
                Some(attribute) => attribute.content(),
                None => children.iter().filter(is_named).flat_map(Self::content).collect(),
            },
            _ => Vec::new(),
        }
    }

    pub fn string_of(nodes: &[&Self]) -> Option<String> {
        match nodes {
            [] => None,
            [Self::Text(text)] => Some(text.clone()),
            [attribute @ Self::Attribute(_)] => Self::string_of(&attribute.content()),
            [element] => Some(element.markup()),
            _ => Some(format!("<string>{}</string>", nodes.iter().flat_map(|node| Self::string_of(&[node])).join(""))),
        }
    }

    fn markup(&self) -> String {
        let name = self.name();
        match self {
            Self::Text(text) => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            Self::Attribute(parts) => format!(" {name}=\"{}\"", parts[1].markup().replace('"', "&quot;")),
            Self::Element { attributes, children, .. } => {
                let [attributes, content] = [attributes, children].map(|nodes| nodes.iter().map(Self::markup).join(""));
                if children.is_empty() {
                    format!("<{name}{attributes}/>")
                } else {
                    format!("<{name}{attributes}>{content}</{name}>")
                }
            }
        }
    }
}
