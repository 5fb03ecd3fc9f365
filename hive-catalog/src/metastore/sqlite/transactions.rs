//! Open transactions, write ids and the history of compactions.

use super::db::{Db, decode, encode};
use crate::metastore::{CompactionRecord, TransactionRecord};
use crate::{Error, Result, TableId};

const COMPACTIONS_KEPT: i64 = 1000;

impl Db<'_> {
    pub fn open_transaction(&self, record: &TransactionRecord, tables: &[TableId]) -> Result<(i64, Vec<i64>)> {
        let id =
            self.number("INSERT INTO transactions (aborted, body) VALUES (0, ?) RETURNING id", [encode(record)?])?;
        let allocate = |table: &TableId| {
            let sql =
                "INSERT INTO write_ids VALUES (?, 1) ON CONFLICT DO UPDATE SET latest = latest + 1 RETURNING latest";
            let write_id = self.number(sql, [table.0])?;
            self.execute("INSERT INTO open_writes VALUES (?, ?, ?)", [id, table.0, write_id])?;
            Ok(write_id)
        };
        Ok((id, tables.iter().map(allocate).collect::<Result<_>>()?))
    }

    pub fn transactions(&self) -> Result<Vec<TransactionRecord>> {
        self.rows("SELECT id, aborted, body FROM transactions ORDER BY id", [], |row| {
            Ok(TransactionRecord { id: row.get(0)?, aborted: row.get(1)?, ..decode(row, 2)? })
        })
    }

    pub fn abort_transaction(&self, id: i64) -> Result<bool> {
        self.execute("DELETE FROM open_writes WHERE transaction_id = ?", [id])?;
        Ok(self.execute("UPDATE transactions SET aborted = 1 WHERE id = ?", [id])? > 0)
    }

    pub fn commit_transaction(&self, id: i64) -> Result<()> {
        match self.number("SELECT count(*) FROM transactions WHERE id = ? AND NOT aborted", [id])? {
            0 => Err(Error::Aborted(id)),
            _ => self.close_transaction(id),
        }
    }

    pub fn close_transaction(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM open_writes WHERE transaction_id = ?", [id])?;
        self.execute("DELETE FROM transactions WHERE id = ?", [id]).map(drop)
    }

    pub fn raise_write_id(&self, table: TableId, id: i64) -> Result<()> {
        let sql = "INSERT INTO write_ids VALUES (?1, ?2) ON CONFLICT DO UPDATE SET latest = max(latest, ?2)";
        self.execute(sql, [table.0, id]).map(drop)
    }

    pub fn settled_write_id(&self, table: TableId) -> Result<i64> {
        let sql = "SELECT coalesce((SELECT min(write_id) - 1 FROM open_writes WHERE table_id = ?1),
                                   (SELECT latest FROM write_ids WHERE table_id = ?1), 0)";
        self.number(sql, [table.0])
    }

    pub fn record_compaction(&self, record: &CompactionRecord) -> Result<()> {
        let id = self.number("INSERT INTO compactions (body) VALUES (?) RETURNING id", [encode(record)?])?;
        self.execute("DELETE FROM compactions WHERE id <= ?", [id - COMPACTIONS_KEPT]).map(drop)
    }

    pub fn compactions(&self) -> Result<Vec<CompactionRecord>> {
        let sql = "SELECT id, body FROM compactions ORDER BY id";
        self.rows(sql, [], |row| Ok(CompactionRecord { id: row.get(0)?, ..decode(row, 1)? }))
    }
}
