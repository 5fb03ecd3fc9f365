//! The journal of commits, and their trash.

use itertools::Itertools;

use super::connection::values;
use super::db::{Db, FOREVER};
use crate::metastore::{CommitId, Entry, Intent, Move, Step, Version};
use crate::{DataFile, Location, Result};

impl Db<'_> {
    pub fn begin_commit(&self, owner: &str, intent: &Intent) -> Result<CommitId> {
        let commit = self.insert("INSERT INTO #commits (owner, ended) VALUES (?, ?)", &values![owner, FOREVER])?;
        let steps = intent.steps.iter().enumerate().map(|(position, step)| {
            let (source, target) = match step {
                Step::MakeDirectory(directory) => (None, self.store(directory)),
                Step::Rename { from, to } => (Some(self.store(from)), self.store(to)),
            };
            values![commit, position, source, target]
        });
        self.insert_all("#steps", &steps.collect_vec())?;
        let moves = intent.moves.iter().enumerate().map(|(position, Move { entry, to })| {
            let DataFile { location, size, modified, id } = &entry.file;
            values![commit, position, self.store(location), self.store(to), entry.is_directory, *size, *modified, *id]
        });
        self.insert_all("#moves", &moves.collect_vec())?;
        let trash = intent.trash.iter().map(|folder| values![self.store(&folder.location), commit, folder.expires]);
        self.insert_all("#trash", &trash.collect_vec())?;
        Ok(commit)
    }

    pub fn end_commit(&self, version: Version, commit: CommitId) -> Result<()> {
        self.execute("DELETE FROM #steps WHERE commit_id = ?", &values![commit])?;
        self.execute("UPDATE #commits SET ended = ? WHERE id = ? AND ended = ?", &values![version, commit, FOREVER])
    }

    pub fn unfinished_commits(&self) -> Result<Vec<(CommitId, String)>> {
        let sql = "SELECT id, owner FROM #commits WHERE ended = ? ORDER BY id DESC";
        self.rows(sql, &values![FOREVER], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn steps(&self, commit: CommitId) -> Result<Vec<Step>> {
        self.rows("SELECT source, target FROM #steps WHERE commit_id = ? ORDER BY position", &values![commit], |row| {
            let to = self.restore(row.get(1)?);
            Ok(match self.location(row, 0)? {
                Some(from) => Step::Rename { from, to },
                None => Step::MakeDirectory(to),
            })
        })
    }

    pub fn moves(&self, at: Version, location: &Location) -> Result<Vec<Move>> {
        if !self.any("#commits WHERE ended > ?", &values![at])? {
            return Ok(Vec::new());
        }
        let sql = "
            SELECT source, target, is_directory, size, modified, file_id FROM #moves
            WHERE (source = ?1 OR source >= ?2 AND source < ?3 OR target = ?1 OR target >= ?2 AND target < ?3)
            AND (SELECT ended FROM #commits WHERE id = commit_id) > ?4 ORDER BY +commit_id, position";
        let [exact, low, high] = self.span(location);
        self.rows(sql, &values![exact, low, high, at], |row| {
            let (location, to) = (self.restore(row.get(0)?), self.restore(row.get(1)?));
            let file = DataFile { location, size: row.get(3)?, modified: row.get(4)?, id: row.get(5)? };
            Ok(Move { entry: Entry { file, is_directory: row.get(2)? }, to })
        })
    }

    pub fn expired_trash(&self, at: Version, now: i64) -> Result<Vec<Location>> {
        let sql = "SELECT location FROM #trash
                   WHERE expires <= ?2 AND NOT EXISTS (SELECT 1 FROM #commits WHERE id = commit_id AND ended > ?1)";
        self.rows(sql, &values![at, now], |row| Ok(self.restore(row.get(0)?)))
    }

    pub fn forget_trash(&self, folder: &Location) -> Result<()> {
        self.execute("DELETE FROM #trash WHERE location = ?", &values![self.store(folder)])
    }

    pub fn forget_commits(&self, before: Version) -> Result<()> {
        for commit in self.column::<CommitId>("SELECT id FROM #commits WHERE ended <= ?", &values![before])? {
            self.execute("DELETE FROM #moves WHERE commit_id = ?", &values![commit])?;
            self.execute("DELETE FROM #commits WHERE id = ?", &values![commit])?;
        }
        Ok(())
    }
}
