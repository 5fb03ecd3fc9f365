//! One JSON object for each record: Hive's JsonSerDe, under both its names, and OpenX's.

mod decode;
mod encode;
mod parts;
mod skim;

use arrow::array::ArrayRef;

use super::misfits::Misfits;
use super::timestamps::TimestampFormats;
use crate::format::{DecodeRequest, Decoder, Encoder, FileSpec, SerDe, is_true};
use crate::{Error, HiveType, Notices, Properties, Result, Zone};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Json {
    #[default]
    Hive,
    OpenX,
}

impl SerDe for Json {
    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        Ok(Box::new(decode::RowDecoder::new(Options::of(*self, request.spec)?, request)?))
    }

    fn encoder(&self, spec: &FileSpec, _: &Notices) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(encode::RowEncoder {
            options: Options::of(*self, spec)?,
            columns: spec.columns.clone(),
            zone: spec.time_zone,
        }))
    }
}

/// Reads JSON texts as values of one type, by the rules of Hive's JsonSerDe. Malformed text is an error.
pub fn parse_array<'a>(
    texts: impl IntoIterator<Item = Option<&'a str>>,
    ty: &HiveType,
    zone: impl Into<Zone>,
) -> Result<ArrayRef> {
    let values = texts.into_iter().map(|text| text.map_or(Ok(None), parts::first_value));
    let values: Vec<_> =
        values.collect::<Result<_, _>>().map_err(|error| Error::invalid(format!("the text is not JSON: {error}")))?;
    let timestamps = TimestampFormats::in_zone(zone.into());
    decode::ValueDecoder { options: Options::default(), timestamps, misfits: Misfits::default() }.decode(ty, &values)
}

#[derive(Default)]
struct Options {
    class: Json,
    raw_binary: bool,
    refuses_unknown_keys: bool,
    blank_lines_are_null: bool,
    malformed_lines_are_null: bool,
    lowercases_map_keys: bool,
    case_sensitive: bool,
    dots_in_keys: bool,
    omits_nulls: bool,
    /// The key of each column or field whose name is not its key.
    keys: Properties,
}

impl Options {
    fn of(class: Json, spec: &FileSpec) -> Result<Self> {
        let (on, off) = (
            |name| is_true(spec.property(name)),
            |name| spec.property(name).is_some_and(|value| !is_true(Some(value))),
        );
        let raw_binary = match spec.property("json.binary.format").map(str::to_lowercase).as_deref() {
            None | Some("base64") => false,
            Some("rawstring") => true,
            Some(other) => {
                return Err(Error::invalid(format!("json.binary.format is base64 or rawstring, not '{other}'")));
            }
        };
        let common = Self { class, raw_binary, ..Self::default() };
        let keys = spec
            .properties
            .iter()
            .filter_map(|(name, key)| Some((name.strip_prefix("mapping.")?.to_lowercase(), key.clone())));
        Ok(match class {
            Json::Hive => Self {
                refuses_unknown_keys: off("text.ignore.extra.fields"),
                blank_lines_are_null: on("text.null.empty.line"),
                ..common
            },
            Json::OpenX => Self {
                malformed_lines_are_null: on("ignore.malformed.json"),
                lowercases_map_keys: !off("case.insensitive"),
                case_sensitive: off("case.insensitive"),
                dots_in_keys: on("dots.in.keys"),
                omits_nulls: !on("explicit.null"),
                keys: keys.collect(),
                ..common
            },
        })
    }

    fn key_of(&self, name: &str) -> String {
        let name = name.to_lowercase();
        self.keys.get(&name).cloned().unwrap_or(name)
    }
}
