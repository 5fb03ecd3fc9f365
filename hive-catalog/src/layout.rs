//! Hive's names for directories and files.

use std::fmt::Write;

use itertools::Itertools;

use crate::Field;

/// Stands for a NULL or empty partition value, unless `hive.exec.default.partition.name` is set.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Whether readers pass over a file or directory of this name.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
            let _ = write!(escaped, "%{:02X}", c as u8);
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Each `%XX` is one character, as in Hive. Any other `%` stands for itself.
pub fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let code = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        plain.push(code.map_or('%', char::from));
        plain.push_str(if code.is_some() { &piece[2..] } else { piece });
    }
    plain
}

/// The name of a partition, which is also its default path below the table. Fewer values give a prefix.
pub fn partition_name(keys: &[Field], values: &[String]) -> String {
    keys.iter().zip(values).map(|(key, value)| format!("{}={}", escape(&key.name), escape(value))).join("/")
}

/// The keys and values in a partition's name.
pub fn parse_partition_name(name: &str) -> Option<Vec<(String, String)>> {
    name.split('/').map(|part| part.split_once('=').map(|(key, value)| (unescape(key), unescape(value)))).collect()
}

/// The values in a name that [`partition_name`] made.
pub(crate) fn partition_values(name: &str) -> Vec<String> {
    parse_partition_name(name).into_iter().flatten().map(|(_, value)| value).collect()
}

/// The directory name of a table, or of a database before its `.db`. No name can lead out of its parent.
pub(crate) fn directory_name(name: &str) -> String {
    let encode = |c: char| if c.is_alphanumeric() || c == '_' { c.to_string() } else { format!("-{}-", c as u32) };
    name.chars().map(encode).collect()
}

/// The bucket that a data file's name claims: `000003_0`, `000003_0_copy_1.gz` and `bucket_00003_0` all claim 3.
pub fn bucket_of(file_name: &str) -> Option<u32> {
    let digits = match file_name.strip_prefix("bucket_") {
        Some(rest) => rest.split(['_', '.']).next()?,
        None => file_name.split_once('_').filter(|(_, attempt)| attempt.starts_with(|c: char| c.is_ascii_digit()))?.0,
    };
    digits.bytes().all(|digit| digit.is_ascii_digit()).then(|| digits.parse().ok())?
}

/// The name that a file takes when its own is in use: the second copy of `a.txt` is `a_copy_2.txt`.
pub(crate) fn copy_name(name: &str, copy: u32) -> String {
    match name.rsplit_once('.') {
        _ if copy == 0 => name.to_owned(),
        Some((stem, extension)) => format!("{stem}_copy_{copy}.{extension}"),
        None => format!("{name}_copy_{copy}"),
    }
}

#[cfg(test)]
mod tests {
    use hive_serde::HiveType;

    use super::*;

    #[test]
    fn partition_names_round_trip() {
        let keys = [Field::new("at", HiveType::String), Field::new("city", HiveType::String)];
        let values = ["10:30 50%".to_owned(), "../São=\n".to_owned()];
        let name = partition_name(&keys, &values);
        assert_eq!(name, "at=10%3A30 50%25/city=..%2FSão%3D%0A");
        let (_, parsed): (Vec<_>, Vec<_>) = parse_partition_name(&name).unwrap().into_iter().unzip();
        assert_eq!(parsed, values);
        assert_eq!(unescape("5%é%+1%4"), "5%é%+1%4");
    }

    #[test]
    fn file_names_claim_buckets() {
        for name in ["000003_0", "000003_0_copy_1.gz", "bucket_00003", "bucket_00003_0"] {
            assert_eq!(bucket_of(name), Some(3));
        }
        for name in ["part-00003", "3", "2024_sales.csv", "bucket_x"] {
            assert_eq!(bucket_of(name), None);
        }
    }
}
