//! XPath 1.0 over XML text.

mod document;

use std::slice::Iter;

use arrow::array::StringViewArray;
use hive_serde::{Error, HiveType, Result};
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, Value, XPath};

use crate::bind::{Arguments, Call, Input, Output, Param, TEXT, Typed};
use crate::{Function, TypedExpr};

/// The parser and the evaluator recurse on a path's operators and brackets.
const MAX_PATH_BYTES: usize = 4096;
const MAX_PATH_BRACKETS: usize = 32;

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::scalar("xpath", "GenericUDFXPath", |call| {
        call.map((TEXT, Query), |(xml, query)| {
            evaluate(xml, query, node_values)?.transpose().map(Option::unwrap_or_default)
        })
    })
    .doc("xpath(xml, path)", "The values of the text and attribute nodes that the path selects, as an array.")
    .example("xpath('<a><b>1</b><b>2</b></a>', 'a/b/text()')", r#"["1","2"]"#),
    Function::scalar("xpath_string", "UDFXPathString", |call| scalar(call, |value| value.into_string()))
        .doc("xpath_string(xml, path)", "The text of the first node that the path selects.")
        .example("xpath_string('<a><b>1</b><b>2</b></a>', 'a/b')", "1"),
    Function::scalar("xpath_boolean", "UDFXPathBoolean", |call| scalar(call, |value| value.boolean()))
        .doc("xpath_boolean(xml, path)", "Whether the path is true or selects a node.")
        .example("xpath_boolean('<a><b>1</b></a>', 'a/c')", "false"),
    Function::scalar("xpath_short", "UDFXPathShort", |call| scalar(call, |value| value.number() as i32 as i16))
        .doc("xpath_short(xml, path)", "The path's value as a SMALLINT, or 0 if it is no number.")
        .example("xpath_short('<a><b>1</b><b>2</b></a>', 'count(a/b)')", "2"),
    Function::scalar("xpath_int", "UDFXPathInteger", |call| scalar(call, |value| value.number() as i32))
        .doc("xpath_int(xml, path)", "The path's value as an INT, or 0 if it is no number.")
        .example("xpath_int('<a><b>1</b><b>2</b></a>', 'sum(a/b)')", "3"),
    Function::scalar("xpath_long", "UDFXPathLong", |call| scalar(call, |value| value.number() as i64))
        .doc("xpath_long(xml, path)", "The path's value as a BIGINT, or 0 if it is no number.")
        .example("xpath_long('<a n=\"5000000000\"/>', 'a/@n')", "5000000000"),
    Function::scalar("xpath_float", "UDFXPathFloat", |call| scalar(call, |value| value.number() as f32))
        .doc("xpath_float(xml, path)", "The path's value as a FLOAT, or NaN if it is no number.")
        .example("xpath_float('<a>1.5</a>', 'a')", "1.5"),
    Function::scalar("xpath_double", "UDFXPathDouble", |call| scalar(call, |value| value.number()))
        .also(&["xpath_number"])
        .doc("xpath_double(xml, path)", "The path's value as a DOUBLE, or NaN if it is no number.")
        .example("xpath_double('<a>1.5</a>', 'a * 3')", "4.5"),
];

fn scalar<V>(call: Call<'_>, convert: fn(Value<'_>) -> V) -> Result<TypedExpr>
where
    V: 'static,
    Option<V>: Output,
{
    call.map((TEXT, Query), move |(xml, query)| evaluate(xml, query, convert))
}

/// Empty XML and a malformed path give `None`. Malformed XML is an error.
fn evaluate<V>(xml: &str, query: &Compiled, convert: fn(Value<'_>) -> V) -> Result<Option<V>> {
    let Some(xpath) = query.xpath.as_ref().filter(|_| !xml.is_empty()) else { return Ok(None) };
    let package = document::parse(xml)?;
    let mut context = Context::new();
    // Nodes have no namespaces, so a name with a prefix matches none. The evaluator must still know the prefix.
    for (colon, _) in query.text.match_indices(':') {
        let before = query.text[..colon].rsplit(|letter: char| letter.is_ascii() && !is_name_part(letter)).next();
        let prefix = before
            .unwrap_or_default()
            .trim_start_matches(|letter: char| letter.is_ascii_digit() || ".-".contains(letter));
        context.set_namespace(prefix, "unused");
    }
    let value = xpath.evaluate(&context, package.as_document().root());
    Ok(Some(convert(
        value.map_err(|cause| Error::invalid(format!("cannot evaluate the XPath '{}': {cause}", query.text)))?,
    )))
}

fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || "._-".contains(letter)
}

fn node_values(value: Value<'_>) -> Result<Vec<String>> {
    let Value::Nodeset(nodes) = value else { return Err(Error::invalid("xpath: the path must select nodes")) };
    let has_value = |node: &Node<'_>| !matches!(node, Node::Root(_) | Node::Element(_));
    Ok(nodes.document_order().into_iter().filter(has_value).map(|node| node.string_value()).collect())
}

/// A path. A compiled one cannot move between threads, so each batch compiles its own.
struct Query;

#[derive(Default)]
struct Compiled {
    text: String,
    xpath: Option<XPath>,
}

impl Param for Query {
    type Reader = (Typed<StringViewArray>, Compiled);
    type Value<'a> = &'a Compiled;

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.take(&HiveType::String).map(drop)
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
        (TEXT.reader(inputs), Compiled::default())
    }

    fn read<'a>(&'a self, (texts, last): &'a mut Self::Reader, row: usize) -> Result<Option<&'a Compiled>> {
        let Some(text) = TEXT.read(texts, row)? else { return Ok(None) };
        if text != last.text {
            check_size(text)?;
            *last = Compiled { text: text.to_owned(), xpath: Factory::new().build(text).ok().flatten() };
        }
        Ok(Some(last))
    }
}

fn check_size(path: &str) -> Result<()> {
    let mut depths = path.bytes().scan(0_usize, |depth, byte| {
        *depth = depth.saturating_add_signed(isize::from(b"([".contains(&byte)) - isize::from(b")]".contains(&byte)));
        Some(*depth)
    });
    match path.len() <= MAX_PATH_BYTES && depths.all(|depth| depth <= MAX_PATH_BRACKETS) {
        true => Ok(()),
        false => Err(Error::invalid(format!(
            "an XPath may have {MAX_PATH_BYTES} bytes and {MAX_PATH_BRACKETS} levels of brackets"
        ))),
    }
}
