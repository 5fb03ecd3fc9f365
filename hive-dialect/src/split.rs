//! Cuts a script into statements and commands.
//!
//! A semicolon ends one, unless it is in quotes or a comment, or written `\;`. Commands such as SET, `dfs` and `!` are
//! not HiveQL: `/*` is a glob there and a backtick is plain text, and a shell command keeps its `--options`.

use std::borrow::Cow;

use itertools::Itertools;

use crate::lexer::{comment_length, line_length, quoted_length};

/// No statement starts as one of these does.
const COMMANDS: [&str; 10] =
    ["!", "add", "delete archive", "delete file", "delete jar", "dfs", "list", "reset", "set", "source"];

/// One statement or command of a script.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    /// Without its semicolon and the comments around it, and with `\n` for every line ending. A statement keeps the
    /// comments inside it, and a command does not.
    pub text: String,
    /// The byte of the script at which it starts.
    pub offset: usize,
    /// The line on which it starts, from 1.
    pub line: usize,
    /// The characters before it on that line.
    pub indent: usize,
    /// False for a last piece without a semicolon, after which a shell reads on.
    pub terminated: bool,
}

/// The pieces of `script`, leaving out empty ones.
pub fn split_script(script: &str) -> impl Iterator<Item = Piece> + '_ {
    let mut rest = script.strip_prefix('\u{feff}').unwrap_or(script);
    let (mut counted, mut line, mut indent) = (script.len() - rest.len(), 1, 0);
    std::iter::from_fn(move || {
        rest = Some(skip_blanks(rest)).filter(|rest| !rest.is_empty())?;
        let offset = script.len() - rest.len();
        for character in unix_lines(&script[counted..offset]).chars() {
            (line, indent) = if character == '\n' { (line + 1, 0) } else { (line, indent + 1) };
        }
        counted = offset;
        let text = take_piece(&mut rest);
        Some(Piece { text: unix_lines(&text), offset, line, indent, terminated: !rest.is_empty() })
    })
}

/// Removes the comments before one statement, and those inside it too if it is a command.
pub fn strip_comments(text: &str) -> Cow<'_, str> {
    let text = skip_blanks(text);
    if is_command(text) { split_script(text).map(|piece| piece.text).join(";").into() } else { text.into() }
}

fn is_command(text: &str) -> bool {
    COMMANDS.iter().any(|command| text.get(..command.len()).is_some_and(|start| start.eq_ignore_ascii_case(command)))
}

fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Skips space, comments and semicolons. Between statements `#` starts a comment too, as in Beeline.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ';');
        text = match text.as_bytes() {
            [b'-', b'-', ..] | [b'#', ..] => &text[line_length(text)..],
            [b'/', b'*', ..] if let Some(length) = comment_length(text) => &text[length..],
            _ => return text,
        };
    }
}

/// Reads up to the closing semicolon, and leaves `rest` there.
fn take_piece(rest: &mut &str) -> String {
    let shell = rest.starts_with('!');
    let command = is_command(rest);
    let mut text = String::new();
    let mut code_end = 0;
    loop {
        let (length, is_code) = match rest.as_bytes() {
            [] | [b';', ..] => break,
            [b'\\', b';', ..] => {
                *rest = &rest[1..];
                (1, true)
            }
            [b'\\', b'\'' | b'"' | b'\\', ..] => (2, true),
            [b'\'' | b'"', ..] => (quoted_length(rest).unwrap_or(rest.len()), true),
            [b'`', ..] if !command => (quoted_length(rest).unwrap_or(rest.len()), true),
            [b'-', b'-', ..] if !shell => (line_length(rest), false),
            [b'/', b'*', ..] if !command => comment_length(rest).map_or((rest.len(), true), |length| (length, false)),
            _ => (rest.chars().next().map_or(1, char::len_utf8), true),
        };
        let (part, after) = rest.split_at(length);
        *rest = after;
        if is_code || !command {
            text.push_str(part);
        }
        if is_code && !part.starts_with(|c: char| c.is_ascii_whitespace()) {
            code_end = text.len();
        }
    }
    text.truncate(code_end);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str) -> Vec<String> {
        split_script(script).map(|piece| piece.text).collect()
    }

    #[test]
    fn only_a_bare_semicolon_ends_a_statement() {
        let script = "select 'a;\\'', \"b;\", `c;` -- it's;\n, 1 /* ; */ , 2 -- end\n;; select a\\;b";
        assert_eq!(texts(script), ["select 'a;\\'', \"b;\", `c;` -- it's;\n, 1 /* ; */ , 2", "select a;b"]);
    }

    #[test]
    fn commands_are_not_hiveql() {
        let script = "dfs -ls /a/*; !ls --all; # it's\n/* c */ set a=1 -- why\n; dfs -ls /b/*/c;";
        assert_eq!(texts(script), ["dfs -ls /a/*", "!ls --all", "set a=1", "dfs -ls /b/*/c"]);
    }

    #[test]
    fn pieces_know_their_place() {
        let pieces: Vec<_> = split_script("\u{feff}-- c\r\nuse a;\rselect\r\n'x;").collect();
        assert_eq!(pieces[0], Piece { text: "use a".into(), offset: 9, line: 2, indent: 0, terminated: true });
        assert_eq!(pieces[1], Piece { text: "select\n'x;".into(), offset: 16, line: 3, indent: 0, terminated: false });
    }
}
