//! The two pattern languages of Java that HiveQL exposes.

mod date_pattern;
mod regex;

pub use date_pattern::{DatePattern, Flavor, ResolverStyle};
pub use regex::{Groups, JavaRegex, Matcher, RegexOptions};
