//! Hive's JSON paths: `$`, `.key`, `[0]` and `[*]`.
//!
//! A key applied to an array collects that member of every element, so `$.a.b` of `{"a":[{"b":1},{"b":2}]}` is `[1,2]`.

use std::sync::LazyLock;

use regex::Regex;

use super::document::{Json, write_array};

pub(super) struct Path {
    /// Whether the document must be an array or an object. `$` alone takes both.
    root_is_array: Option<bool>,
    steps: Vec<Step>,
}

/// What stands between two dots. An index of `None` is `*`.
struct Step {
    key: Option<String>,
    indexes: Vec<Option<usize>>,
}

/// A value of the document, or an array that the path has gathered.
enum Found<'a> {
    One(Json<'a>),
    Gathered(Vec<Json<'a>>),
}

impl Path {
    /// A malformed path finds nothing. Within a step, Hive skips what is neither its leading key nor an index.
    pub fn parse(text: &str) -> Option<Self> {
        static KEY: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^[-:[:word:][:space:]]+").expect("the pattern is valid"));
        static INDEX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[([0-9]+|\*)\]").expect("the pattern is valid"));
        let steps = match text.strip_prefix('$')? {
            "" => return Some(Self { root_is_array: None, steps: Vec::new() }),
            rest if rest.starts_with('[') => rest,
            rest => rest.strip_prefix('.')?,
        };
        let root_is_array = steps.starts_with('[');
        let step = |(place, step): (usize, &str)| {
            let key = if place == 0 && root_is_array { None } else { Some(KEY.find(step)?.as_str().to_owned()) };
            let index = |digits: &str| (digits != "*").then(|| digits.parse().unwrap_or(usize::MAX));
            Some(Step { key, indexes: INDEX.captures_iter(step).map(|groups| index(&groups[1])).collect() })
        };
        Some(Self {
            root_is_array: Some(root_is_array),
            steps: steps.split('.').enumerate().map(step).collect::<Option<_>>()?,
        })
    }

    pub fn write_found(&self, root: Json<'_>, out: &mut String) -> Option<()> {
        let fits =
            (root.is_array() || root.is_object()) && self.root_is_array.is_none_or(|wanted| wanted == root.is_array());
        let mut found = fits.then_some(Found::One(root))?;
        for step in &self.steps {
            if let Some(key) = &step.key {
                found = found.member(key)?;
            }
            found = found.indexed(&step.indexes)?;
        }
        match found {
            Found::One(value) => (!value.is_null()).then(|| value.write_text(out)),
            Found::Gathered(values) => {
                write_array(values, out);
                Some(())
            }
        }
    }
}

impl<'a> Found<'a> {
    fn into_elements(self) -> Vec<Json<'a>> {
        match self {
            Self::One(value) => value.elements().collect(),
            Self::Gathered(values) => values,
        }
    }

    fn member(self, key: &str) -> Option<Self> {
        if let Self::One(value) = self
            && !value.is_array()
        {
            return value.member(key).map(Self::One);
        }
        let mut gathered = Vec::new();
        for member in self.into_elements().into_iter().filter_map(|element| element.member(key)) {
            if member.is_array() { gathered.extend(member.elements()) } else { gathered.push(member) }
        }
        (!gathered.is_empty()).then_some(Self::Gathered(gathered))
    }

    /// Each index applies to all that the one before found. A single result is not wrapped in an array.
    fn indexed(self, indexes: &[Option<usize>]) -> Option<Self> {
        fn select<T>(elements: impl Iterator<Item = T>, index: Option<usize>) -> impl Iterator<Item = T> {
            elements.skip(index.unwrap_or(0)).take(index.map_or(usize::MAX, |_| 1))
        }
        let Some((first, rest)) = indexes.split_first() else { return Some(self) };
        let mut values: Vec<_> = select(self.into_elements().into_iter(), *first).collect();
        for index in rest {
            values = values.into_iter().flat_map(|value| select(value.elements(), *index)).collect();
        }
        match values[..] {
            [] => None,
            [value] => Some(Self::One(value)),
            _ => Some(Self::Gathered(values)),
        }
    }
}
