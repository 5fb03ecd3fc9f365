//! The filters by which Spark and others ask for partitions: `day >= "2024-01-01" and (n = 1 or n = 2)`.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use crate::{Error, Field, PartitionFilter, Result};

const MAX_DEPTH: usize = 200;

static TOKEN: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'|`[^`]*`|[<>!=]+|[\w.:-]+|\S"#));

#[derive(Debug)]
pub(super) enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    /// The key's value is in one of these relations to the constant. An integer key is compared as a number.
    Compare {
        key: usize,
        is_number: bool,
        orders: &'static [Ordering],
        constant: String,
    },
    Like(usize, Regex),
}

struct Parser<'a> {
    /// The last one first.
    tokens: Vec<&'a str>,
    keys: &'a [Field],
}

impl Filter {
    pub fn parse(text: &str, keys: &[Field]) -> Result<Self> {
        let mut tokens: Vec<_> = TOKEN.iter().flat_map(|token| token.find_iter(text)).map(|at| at.as_str()).collect();
        tokens.reverse();
        let mut parser = Parser { tokens, keys };
        let filter = if parser.tokens.is_empty() { Some(Self::All(Vec::new())) } else { parser.alternatives(0) };
        let refusal = || Error::invalid(format!("'{text:.200}' is not a filter on the table's partition keys"));
        filter.filter(|_| parser.tokens.is_empty()).ok_or_else(refusal)
    }

    pub fn accepts(&self, values: &[String]) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.accepts(values)),
            Self::Any(parts) => parts.iter().any(|part| part.accepts(values)),
            Self::Like(key, pattern) => values.get(*key).is_some_and(|value| pattern.is_match(value)),
            Self::Compare { key, is_number, orders, constant } => {
                let order = |value: &String| match is_number {
                    true => Some(value.parse::<i64>().ok()?.cmp(&constant.parse().ok()?)),
                    false => Some(value.cmp(constant)),
                };
                values.get(*key).and_then(order).is_some_and(|order| orders.contains(&order))
            }
        }
    }

    /// What the catalog can look up, and keeps at least what this accepts.
    pub fn narrowing(&self) -> PartitionFilter {
        match self {
            Self::All(parts) => PartitionFilter(parts.iter().flat_map(|part| part.narrowing().0).collect()),
            Self::Any(parts) if parts.len() == 1 => parts[0].narrowing(),
            Self::Compare { key, is_number: false, orders: [Ordering::Equal], constant } => {
                PartitionFilter::matching(&[vec![None; *key], vec![Some(constant.clone())]].concat())
            }
            _ => PartitionFilter::default(),
        }
    }
}

impl Parser<'_> {
    fn eat(&mut self, word: &str) -> bool {
        self.tokens.pop_if(|token| token.eq_ignore_ascii_case(word)).is_some()
    }

    fn expect(&mut self, word: &str) -> Option<()> {
        self.eat(word).then_some(())
    }

    fn list<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn alternatives(&mut self, depth: usize) -> Option<Filter> {
        self.list("or", |parser| parser.list("and", |parser| parser.test(depth)).map(Filter::All)).map(Filter::Any)
    }

    fn key(&mut self) -> Option<usize> {
        let name = self.tokens.last()?.trim_matches('`');
        let key = self.keys.iter().position(|key| key.name.eq_ignore_ascii_case(name))?;
        self.tokens.pop().map(|_| key)
    }

    fn constant(&mut self) -> Option<String> {
        self.eat("date");
        let token = self.tokens.pop()?;
        let quoted = ['"', '\''].into_iter().find_map(|quote| token.strip_prefix(quote)?.strip_suffix(quote));
        quoted.or(token.starts_with(|c: char| c.is_ascii_digit() || c == '-').then_some(token)).map(str::to_owned)
    }

    fn compare(&self, key: usize, operator: &str, constant: String) -> Option<Filter> {
        use Ordering::*;
        let orders: &[_] = match operator {
            "=" => &[Equal],
            "!=" | "<>" => &[Less, Greater],
            "<" => &[Less],
            "<=" => &[Less, Equal],
            ">" => &[Greater],
            ">=" => &[Greater, Equal],
            _ => return None,
        };
        Some(Filter::Compare { key, is_number: self.keys[key].ty.is_integer(), orders, constant })
    }

    fn test(&mut self, depth: usize) -> Option<Filter> {
        if depth < MAX_DEPTH && self.eat("(") {
            let inner = self.alternatives(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        let Some(key) = self.key() else {
            let (constant, operator, key) = (self.constant()?, self.tokens.pop()?, self.key()?);
            let mirrored =
                [("<", ">"), ("<=", ">="), (">", "<"), (">=", "<=")].into_iter().find(|(own, _)| *own == operator);
            return self.compare(key, mirrored.map_or(operator, |(_, other)| other), constant);
        };
        let is_negated = self.eat("not");
        let next = |parser: &mut Self, operator| {
            parser.constant().and_then(|constant| parser.compare(key, operator, constant))
        };
        match self.tokens.pop()?.to_lowercase().as_str() {
            "between" => {
                let low = next(self, if is_negated { "<" } else { ">=" })?;
                let high = self.expect("and").and_then(|()| next(self, if is_negated { ">" } else { "<=" }))?;
                Some(if is_negated { Filter::Any } else { Filter::All }(vec![low, high]))
            }
            "in" => {
                self.expect("(")?;
                let each = self.list(",", |parser| next(parser, if is_negated { "!=" } else { "=" }))?;
                self.expect(")").map(|()| if is_negated { Filter::All(each) } else { Filter::Any(each) })
            }
            _ if is_negated => None,
            // As in Hive's metastore, only `.*` and `.` stand for other text.
            "like" => {
                let pattern = regex::escape(&self.constant()?).replace(r"\.\*", ".*").replace(r"\.", ".");
                Regex::new(&format!("(?s)^{pattern}$")).ok().map(|pattern| Filter::Like(key, pattern))
            }
            operator => self.constant().and_then(|constant| self.compare(key, operator, constant)),
        }
    }
}

#[cfg(test)]
mod tests {
    use hive_serde::HiveType;

    use super::*;

    fn chosen(text: &str) -> Result<Vec<usize>> {
        let keys = [Field::new("n", HiveType::Int), Field::new("s", HiveType::String)];
        let filter = Filter::parse(text, &keys)?;
        let rows = [["9", "a b"], ["10", "2024-01-31"], ["-1", "a(b"], ["__HIVE_DEFAULT_PARTITION__", "b"]];
        let passes = |row: &[&str; 2]| {
            let values = row.map(str::to_owned);
            filter.accepts(&values) && filter.narrowing().accepts(&values)
        };
        Ok((0..rows.len()).filter(|at| passes(&rows[*at])).collect())
    }

    #[test]
    fn filters_choose_by_each_key_s_type() {
        let cases: [(&str, &[usize]); 8] = [
            ("", &[0, 1, 2, 3]),
            ("n < 10", &[0, 2]),
            (r#"s = "a b" or (N >= -1 and s like 'a(.*')"#, &[0, 2]),
            ("s = 2024-01-31 and 9 < n", &[1]),
            ("n != 9", &[1, 2]),
            ("n not between 0 and 9", &[1, 2]),
            ("`s` in ('b', \"a b\")", &[0, 3]),
            ("s not in ('b')", &[0, 1, 2]),
        ];
        cases.into_iter().for_each(|(text, rows)| assert_eq!(chosen(text).unwrap(), rows, "{text}"));
    }

    #[test]
    fn what_is_not_a_filter_is_refused() {
        for text in ["x = 1", "n = ", "n = 1 s", "(n = 1", "s = 'a", "n = s", &"(".repeat(100_000)] {
            assert!(chosen(text).is_err(), "{text:.20}");
        }
    }
}
