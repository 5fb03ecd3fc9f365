//! The journal of commits, and their trash.

use rusqlite::params;

use super::db::{Db, FOREVER};
use crate::metastore::{CommitId, Entry, Intent, Move, Step, Version};
use crate::{DataFile, Location, Result};

impl Db<'_> {
    pub fn begin_commit(&self, owner: &str, intent: &Intent) -> Result<CommitId> {
        let sql = "INSERT INTO commits (owner, ended) VALUES (?, ?) RETURNING id";
        let commit = self.number(sql, params![owner, FOREVER])?;
        for (position, step) in intent.steps.iter().enumerate() {
            let (source, target) = match step {
                Step::MakeDirectory(directory) => (None, self.store(directory)),
                Step::Rename { from, to } => (Some(self.store(from)), self.store(to)),
            };
            self.execute("INSERT INTO steps VALUES (?, ?, ?, ?)", params![commit, position, source, target])?;
        }
        for (position, Move { entry: Entry { file, is_directory }, to }) in intent.moves.iter().enumerate() {
            let (source, target, id) = (self.store(&file.location), self.store(to), file.id.cast_signed());
            let row = params![commit, position, source, target, is_directory, file.size, file.modified, id];
            self.execute("INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        }
        for folder in &intent.trash {
            let row = params![self.store(&folder.location), commit, folder.expires];
            self.execute("INSERT INTO trash VALUES (?, ?, ?)", row)?;
        }
        Ok(commit)
    }

    pub fn end_commit(&self, version: Version, commit: CommitId) -> Result<()> {
        self.execute("DELETE FROM steps WHERE commit_id = ?", [commit])?;
        self.execute("UPDATE commits SET ended = ? WHERE id = ? AND ended = ?", [version, commit, FOREVER]).map(drop)
    }

    pub fn unfinished_commits(&self) -> Result<Vec<(CommitId, String)>> {
        self.rows(
            "SELECT id, owner FROM commits WHERE ended = ? ORDER BY id DESC",
            [FOREVER],
            |row| Ok(row.try_into()?),
        )
    }

    pub fn steps(&self, commit: CommitId) -> Result<Vec<Step>> {
        self.rows("SELECT source, target FROM steps WHERE commit_id = ? ORDER BY position", [commit], |row| {
            let to = self.restore(row.get(1)?);
            Ok(match self.location(row, 0)? {
                Some(from) => Step::Rename { from, to },
                None => Step::MakeDirectory(to),
            })
        })
    }

    pub fn moves(&self, at: Version, location: &Location) -> Result<Vec<Move>> {
        if self.number("SELECT EXISTS (SELECT 1 FROM commits WHERE ended > ?)", [at])? == 0 {
            return Ok(Vec::new());
        }
        let sql = "
            SELECT source, target, is_directory, size, modified, file_id FROM moves
            WHERE (source = ?1 OR source >= ?2 AND source < ?3 OR target = ?1 OR target >= ?2 AND target < ?3)
            AND (SELECT ended FROM commits WHERE id = commit_id) > ?4 ORDER BY +commit_id, position";
        let [exact, low, high] = self.span(location);
        self.rows(sql, params![exact, low, high, at], |row| {
            let (location, to) = (self.restore(row.get(0)?), self.restore(row.get(1)?));
            let id = row.get::<_, i64>(5)?.cast_unsigned();
            let file = DataFile { location, size: row.get(3)?, modified: row.get(4)?, id };
            Ok(Move { entry: Entry { file, is_directory: row.get(2)? }, to })
        })
    }

    pub fn expired_trash(&self, at: Version, now: i64) -> Result<Vec<Location>> {
        let sql = "SELECT location FROM trash
                   WHERE expires <= ?2 AND NOT EXISTS (SELECT 1 FROM commits WHERE id = commit_id AND ended > ?1)";
        self.rows(sql, [at, now], |row| Ok(self.restore(row.get(0)?)))
    }

    pub fn forget_trash(&self, folder: &Location) -> Result<()> {
        self.execute("DELETE FROM trash WHERE location = ?", [self.store(folder)]).map(drop)
    }

    pub fn forget_commits(&self, before: Version) -> Result<()> {
        self.execute("DELETE FROM moves WHERE commit_id IN (SELECT id FROM commits WHERE ended <= ?)", [before])?;
        self.execute("DELETE FROM commits WHERE ended <= ?", [before]).map(drop)
    }
}
