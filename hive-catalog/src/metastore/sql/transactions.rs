//! Open transactions, write ids and the history of compactions.

use super::connection::values;
use super::db::{Db, decode, encode};
use crate::metastore::{CompactionRecord, TransactionRecord};
use crate::{Error, Result, TableId};

const COMPACTIONS_KEPT: i64 = 1000;

impl Db<'_> {
    pub fn open_transaction(&self, record: &TransactionRecord, tables: &[TableId]) -> Result<(i64, Vec<i64>)> {
        let id = self.insert("INSERT INTO #transactions (aborted, body) VALUES (0, ?)", &values![encode(record)?])?;
        let allocate = |table: &TableId| {
            let write_id = self.latest_write_id(*table)?.unwrap_or(0) + 1;
            self.raise_write_id(*table, write_id)?;
            self.insert_all("#open_writes", &[values![id, table.0, write_id]])?;
            Ok(write_id)
        };
        Ok((id, tables.iter().map(allocate).collect::<Result<_>>()?))
    }

    pub fn transactions(&self) -> Result<Vec<TransactionRecord>> {
        self.rows("SELECT id, aborted, body FROM #transactions ORDER BY id", &[], |row| {
            Ok(TransactionRecord { id: row.get(0)?, aborted: row.get(1)?, ..decode(row, 2)? })
        })
    }

    pub fn abort_transaction(&self, id: i64) -> Result<bool> {
        self.execute("DELETE FROM #open_writes WHERE transaction_id = ?", &values![id])?;
        self.execute("UPDATE #transactions SET aborted = 1 WHERE id = ?", &values![id])?;
        self.any("#transactions WHERE id = ?", &values![id])
    }

    pub fn commit_transaction(&self, id: i64) -> Result<()> {
        match self.any("#transactions WHERE id = ? AND aborted = 0", &values![id])? {
            true => self.close_transaction(id),
            false => Err(Error::Aborted(id)),
        }
    }

    pub fn close_transaction(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM #open_writes WHERE transaction_id = ?", &values![id])?;
        self.execute("DELETE FROM #transactions WHERE id = ?", &values![id])
    }

    fn latest_write_id(&self, table: TableId) -> Result<Option<i64>> {
        Ok(self.column("SELECT latest FROM #write_ids WHERE table_id = ?", &values![table.0])?.pop())
    }

    pub fn raise_write_id(&self, table: TableId, id: i64) -> Result<()> {
        match self.latest_write_id(table)? {
            Some(latest) => {
                self.execute("UPDATE #write_ids SET latest = ? WHERE table_id = ?", &values![id.max(latest), table.0])
            }
            None => self.insert_all("#write_ids", &[values![table.0, id]]),
        }
    }

    pub fn settled_write_id(&self, table: TableId) -> Result<i64> {
        let sql = "SELECT coalesce((SELECT min(write_id) - 1 FROM #open_writes WHERE table_id = ?1),
                                   (SELECT latest FROM #write_ids WHERE table_id = ?1), 0)";
        self.number(sql, &values![table.0])
    }

    pub fn record_compaction(&self, record: &CompactionRecord) -> Result<()> {
        let id = self.insert("INSERT INTO #compactions (body) VALUES (?)", &values![encode(record)?])?;
        self.execute("DELETE FROM #compactions WHERE id <= ?", &values![id - COMPACTIONS_KEPT])
    }

    pub fn compactions(&self) -> Result<Vec<CompactionRecord>> {
        let sql = "SELECT id, body FROM #compactions ORDER BY id";
        self.rows(sql, &[], |row| Ok(CompactionRecord { id: row.get(0)?, ..decode(row, 1)? }))
    }
}
