//! A mistake in a statement, and where it is.

use datafusion::error::DataFusionError;

use crate::ast::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Characters shown on each side of a mistake; generated SQL can be one enormous line.
const CONTEXT: usize = 60;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// Offsets into the text that was parsed.
    pub span: Option<Span>,
}

impl Error {
    pub fn new(message: impl Into<String>, span: Span) -> Self {
        Self { message: message.into(), span: Some(span) }
    }

    /// A mistake whose place the caller adds with [`Error::or_at`].
    pub fn unplaced(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None }
    }

    /// Hive has `feature` and we do not.
    pub fn unsupported(feature: impl std::fmt::Display, span: Span) -> Self {
        Self::new(format!("{feature} is not supported"), span)
    }

    /// For example "unknown column 'nmae'; did you mean 'name'?".
    pub fn unknown<S: AsRef<str>>(kind: &str, name: &str, known: impl IntoIterator<Item = S>, span: Span) -> Self {
        let advice = nearest(name, known).map(|near| format!("; did you mean '{near}'?")).unwrap_or_default();
        Self::new(format!("unknown {kind} '{name}'{advice}"), span)
    }

    /// Places the mistake at `span`, unless it already has a place.
    pub fn or_at(self, span: Span) -> Self {
        Self { span: self.span.or(Some(span)), ..self }
    }

    /// The message with `line:column`, then the offending line with the mistake marked under it.
    /// `source` is the text that was parsed, and `first_line` the number of its first line in the user's script.
    pub fn render(&self, source: &str, first_line: usize) -> String {
        let Some((span, (before, rest))) = self.span.and_then(|s| Some((s, source.split_at_checked(s.start)?))) else {
            return self.message.clone();
        };
        let line = first_line + before.matches('\n').count();
        let before: Vec<char> = before.rsplit('\n').next().unwrap_or_default().chars().collect();
        let rest = rest.lines().next().unwrap_or_default();
        let marked = rest.char_indices().take_while(|(at, _)| span.start + at < span.end).count().clamp(1, CONTEXT);

        let mut left: String = before[before.len().saturating_sub(CONTEXT)..].iter().collect();
        if before.len() > CONTEXT {
            left.insert_str(0, "...");
        }
        let mut right: String = rest.chars().take(marked + CONTEXT).collect();
        if right.len() < rest.len() {
            right.push_str("...");
        }
        let indent: String = left.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        format!("line {line}:{} {}\n  {left}{right}\n  {indent}{}", before.len() + 1, self.message, "^".repeat(marked))
    }
}

impl From<hive_serde::Error> for Error {
    fn from(error: hive_serde::Error) -> Self {
        Self::unplaced(error.to_string())
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self::unplaced(error.find_root().message())
    }
}

/// The known name that `name` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let name = name.to_lowercase();
    let allowed = (name.len() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|other| other.as_ref().len().abs_diff(name.len()) <= allowed)
        .map(|other| (strsim::osa_distance(&name, &other.as_ref().to_lowercase()), other))
        .filter(|(distance, _)| (1..=allowed).contains(distance) && *distance < name.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, other)| other.as_ref().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offending_text_is_marked() {
        let source = "select 1,\n\t'é', nmae from t";
        let start = source.find("nmae").unwrap();
        let error = Error::unknown("column", "nmae", ["id", "name"], Span::new(start, start + 4));
        assert_eq!(
            error.render(source, 7),
            "line 8:7 unknown column 'nmae'; did you mean 'name'?\n  \t'é', nmae from t\n  \t     ^^^^"
        );
    }

    #[test]
    fn long_lines_are_cut_around_the_mistake() {
        let rendered = Error::new("bad", Span::new(5000, 5001)).render(&"x".repeat(10_000), 1);
        assert!(rendered.starts_with("line 1:5001 bad\n  ...xxx") && rendered.len() < 250, "{rendered}");
    }

    #[test]
    fn distant_names_are_not_suggested() {
        assert_eq!(nearest("ordrs", ["customers", "orders"]).as_deref(), Some("orders"));
        assert_eq!(nearest("sales", ["customers", "orders"]), None);
        assert_eq!(nearest("a", ["b"]), None);
    }
}
