//! Rewrites the catalog's SQL for a server.

use super::PREFIX;

/// The SQL with each parameter as `spell` writes its number, and those numbers, from 1, in order.
pub(super) fn translate(sql: &str, spell: fn(usize) -> String) -> (String, Vec<usize>) {
    let sql = sql.replace('#', PREFIX);
    let mut pieces = sql.split('?');
    let (mut text, mut numbers) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = piece[..piece.len() - rest.len()].parse().unwrap_or(numbers.len() + 1);
        text.extend([&spell(number), rest]);
        numbers.push(number);
    }
    (text, numbers)
}
