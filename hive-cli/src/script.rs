//! Scripts from files, flags and standard input, cut into steps.

use std::io::{self, BufRead};
use std::path::Path;

use datafusion_hive::{Error, Result};
use hive_dialect::{Piece, split_script};
use tokio::sync::mpsc;

/// What one piece of a script asks for.
pub enum Step<'a> {
    /// For the session: HiveQL, or a command such as SET.
    Statement(&'a str),
    Source(&'a str),
    Shell(&'a str),
    Quit,
    /// It holds bytes that are not text, and running it would store or compare something else.
    Unreadable,
}

pub struct Script {
    name: Option<String>,
    pieces: Vec<Piece>,
    has_bad_bytes: bool,
}

impl Script {
    pub fn given(text: &str) -> Self {
        Self { name: None, pieces: split_script(text).collect(), has_bad_bytes: false }
    }

    pub fn from_file(path: &Path) -> Result<Self> {
        Self::from_file_with(path, str::to_owned)
    }

    /// `adjust` rewrites the file's text before it is cut.
    pub fn from_file_with(path: &Path, adjust: fn(&str) -> String) -> Result<Self> {
        let name = path.to_string_lossy();
        let local = name.strip_prefix("file://").map_or(path, Path::new);
        let bytes = std::fs::read(local).map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))?;
        let (text, _, has_bad_bytes) = encoding_rs::UTF_8.decode(&bytes);
        Ok(Self { name: Some(name.into_owned()), has_bad_bytes, ..Self::given(&adjust(&text)) })
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Each step, with the piece that says where it is.
    pub fn steps(&self) -> impl Iterator<Item = (&Piece, Step<'_>)> {
        self.pieces.iter().map(|piece| (piece, self.step(&piece.text)))
    }

    fn step<'a>(&self, text: &'a str) -> Step<'a> {
        if self.has_bad_bytes && text.contains(char::REPLACEMENT_CHARACTER) {
            return Step::Unreadable;
        }
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        match (word.to_ascii_lowercase().as_str(), rest.trim()) {
            ("quit" | "exit", "") => Step::Quit,
            ("source", path) => Step::Source(path),
            _ => text.strip_prefix('!').map_or(Step::Statement(text), Step::Shell),
        }
    }
}

/// Standard input, handed on as its statements become whole.
pub struct StreamedScript {
    lines: mpsc::UnboundedReceiver<io::Result<String>>,
    /// What has come since the last whole statement, and the number of lines before it.
    pending: String,
    lines_before: usize,
}

impl StreamedScript {
    pub fn from_stdin() -> Self {
        let (sender, lines) = mpsc::unbounded_channel();
        std::thread::spawn(move || io::stdin().lock().lines().try_for_each(|line| sender.send(line)));
        Self { lines, pending: String::new(), lines_before: 0 }
    }

    pub async fn next(&mut self) -> Result<Option<Script>> {
        loop {
            let mut lines = Vec::new();
            let ended = self.lines.recv_many(&mut lines, usize::MAX).await == 0;
            let mut may_be_whole = ended;
            for line in lines {
                let line = line.map_err(|error| Error::invalid(format!("cannot read standard input: {error}")))?;
                may_be_whole |= line.contains(';');
                self.pending.extend([&line, "\n"]);
            }
            let script = may_be_whole.then(|| self.take_whole(ended)).filter(|script| !script.pieces.is_empty());
            if script.is_some() || ended {
                return Ok(script);
            }
        }
    }

    fn take_whole(&mut self, ended: bool) -> Script {
        let mut script = Script::given(&self.pending);
        let open = script.pieces.pop_if(|piece| !piece.terminated && !ended);
        script.pieces.iter_mut().for_each(|piece| piece.line += self.lines_before);
        let taken = self.pending.drain(..open.map_or(self.pending.len(), |piece| piece.offset));
        self.lines_before += taken.as_str().matches('\n').count();
        script
    }
}
