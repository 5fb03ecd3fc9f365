//! The rows of SHOW and DESCRIBE.
//!
//! Hive's command line pads their cells to 20 characters and prints a missing cell as a space. Its other clients get
//! bare values and NULLs, except in the labelled rows of DESCRIBE FORMATTED, which are padded for everyone.

use crate::Output;
use crate::session::StatementContext;

const WIDTH: usize = 20;

pub(super) struct Report {
    names: &'static [&'static str],
    rows: Vec<Vec<Option<String>>>,
    padded: bool,
}

impl Report {
    pub fn new(cx: &StatementContext, names: &'static [&'static str]) -> Self {
        Self { names, rows: Vec::new(), padded: cx.padded }
    }

    pub fn is_padded(&self) -> bool {
        self.padded
    }

    /// A row as it is given.
    pub fn bare<S: Into<String>>(&mut self, cells: impl IntoIterator<Item = S>) {
        let mut row: Vec<_> = cells.into_iter().map(|cell| Some(cell.into())).collect();
        row.resize(self.names.len(), self.padded.then(|| " ".to_owned()));
        self.rows.push(row);
    }

    /// A row that is padded for every client.
    pub fn aligned<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.bare(cells.into_iter().map(|cell| pad(cell.as_ref(), WIDTH)));
    }

    /// A row that is padded for the command line, where each further line of its last cell is a row of its own.
    pub fn row(&mut self, cells: &[&str]) {
        let Some((last, first)) = cells.split_last().filter(|_| self.padded) else {
            return self.bare(cells.iter().map(|cell| cell.replace('\n', "\\n").replace('\t', "\\t")));
        };
        let mut lines = last.lines().map(|line| line.replace('\t', "\\t"));
        self.aligned(first.iter().copied().chain([lines.next().unwrap_or_default().as_str()]));
        for line in lines {
            self.aligned(first.iter().map(|cell| pad("", cell.chars().count())).chain([line]));
        }
    }

    /// `label`, then each line of `text` indented under it.
    pub fn labelled(&mut self, label: &str, text: &str) {
        let mut lines = text.lines();
        self.aligned([label, lines.next().unwrap_or_default()]);
        lines.for_each(|line| self.indented("", line));
    }

    /// A key and its value under a heading.
    pub fn indented(&mut self, key: &str, value: &str) {
        self.bare([String::new(), pad(key, WIDTH), pad(value, WIDTH)]);
    }

    pub fn blank(&mut self) {
        self.bare([""]);
    }

    /// A title after an empty row.
    pub fn heading(&mut self, title: &str) {
        self.blank();
        self.bare([title]);
    }

    pub fn finish(self) -> Output {
        Output::text(self.names, self.rows)
    }
}

fn pad(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.chars().count()))
}
