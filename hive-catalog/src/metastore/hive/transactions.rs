//! Hive's transactions and write ids.

use std::collections::HashMap;
use std::sync::Arc;

use hive_thrift::metastore::{self as hms, Fault};
use itertools::Itertools;
use parking_lot::Mutex;

use super::HiveMetastore;
use super::client::{Client, Release};
use super::connection::{Failure, Reply, found};
use super::lease::level_of;
use super::memory::Memory;
use super::plan::by_table;
use super::writers::{signature, signer};
use crate::acid::{AcidState, COMPACTED_FILE, DirectoryKind, DirectoryName, ValidWrites};
use crate::metastore::{Change, Entry, Intent, Version};
use crate::{Error, Location, Result, Table, TableId, TableName, TransactionRecord};

/// Hive opens at most this many transactions at once.
const MAX_SKIPPED_WRITE_IDS: i64 = 1000;
/// A transaction's host has 128 characters, and the signature takes the rest.
const HOST_CHARS: usize = 64;

#[derive(Debug, Default)]
pub(super) struct WriteIds {
    lists: Memory<(), Arc<TransactionList>>,
    valid: Memory<TableName, ValidWrites>,
    /// For each open transaction, its record and the tables in which it has a write id.
    open: Mutex<HashMap<i64, (TransactionRecord, Vec<TableId>)>>,
}

/// Which transactions had committed at some moment.
#[derive(Debug)]
pub(super) struct TransactionList(hms::OpenTransactions);

impl TransactionList {
    pub fn has_committed(&self, id: i64) -> bool {
        id <= self.0.highest && !self.0.unfinished.contains(&id)
    }

    /// As Hive spells it: `highest:lowest open:open,ids:aborted,ids`.
    fn text(&self) -> String {
        let hms::OpenTransactions { highest, unfinished, lowest_open, aborted } = &self.0;
        let is_aborted = |at: usize| aborted.0.get(at / 8).is_some_and(|bits| (bits >> (at % 8)) & 1 == 1);
        let ids = |wanted| {
            unfinished
                .iter()
                .enumerate()
                .filter(|(at, _)| is_aborted(*at) == wanted)
                .map(|(_, id)| id)
                .sorted()
                .join(",")
        };
        format!("{highest}:{}:{}:{}", lowest_open.unwrap_or(i64::MAX), ids(false), ids(true))
    }
}

impl Client {
    pub fn check_has_write_ids(&self, table: &TableName) -> Result<()> {
        let refusal = || Error::Unsupported(format!("the transactional table {table} in the metastore of Hive 2"));
        (self.release > Release::Two).then_some(()).ok_or_else(refusal)
    }

    pub fn transaction_list(&self) -> Reply<TransactionList> {
        self.ask("get_open_txns", &()).map(TransactionList)
    }

    fn valid_writes(&self, table: &TableName, list: &TransactionList) -> Reply<ValidWrites> {
        let (tables,): (Vec<hms::ValidWriteIds>,) =
            self.ask("get_valid_write_ids", &((vec![table.to_string()], list.text()),))?;
        let hms::ValidWriteIds { highest, invalid, lowest_open, .. } = tables.into_iter().next().unwrap_or_default();
        Ok(ValidWrites { highest, invalid: invalid.into_iter().sorted().collect(), lowest_open })
    }

    pub fn present_writes(&self, table: &TableName) -> Reply<ValidWrites> {
        self.valid_writes(table, &self.transaction_list()?)
    }

    fn open_transactions(&self, count: i32, user: &str, host: String) -> Reply<Vec<i64>> {
        let user = if user.is_empty() { &self.user } else { user };
        self.tell("open_txns", &((count, user.to_owned(), host),)).map(|(ids,)| ids)
    }

    /// Asking again gives the same ids.
    fn allocate(&self, TableName { database, name }: &TableName, transactions: &[i64]) -> Reply<Vec<i64>> {
        let request = (database.clone(), name.clone(), transactions.to_vec());
        let (pairs,): (Vec<(i64, i64)>,) = self.ask("allocate_table_write_ids", &(request,))?;
        Ok(pairs.into_iter().map(|(_, write_id)| write_id).collect())
    }

    /// Returns whether the transaction exists.
    pub fn abort(&self, id: i64) -> Reply<bool> {
        Ok(found(self.ask::<()>("abort_txn", &((id,),)))?.is_some())
    }

    /// Hive 4 can be told where a table's write ids start. Otherwise empty transactions use them up.
    pub fn raise_write_id(&self, table: &TableName, id: i64) -> Reply<()> {
        let highest = self.present_writes(table)?.highest;
        let seed = ((table.database.clone(), table.name.clone(), id),);
        if highest >= id || highest == 0 && self.tell::<()>("seed_write_id", &seed).is_ok() {
            return Ok(());
        }
        if id - highest > MAX_SKIPPED_WRITE_IDS {
            let message =
                format!("the write ids of {table} end at {highest}, far below {id}, which is in its directory");
            return Err(Failure::Refused(Fault::Meta, message));
        }
        let transactions = self.open_transactions((id - highest) as i32, "", self.host.clone())?;
        self.allocate(table, &transactions)?;
        transactions.into_iter().try_for_each(|id| self.tell("commit_txn", &((id,),)))
    }
}

impl HiveMetastore {
    pub(super) fn allocate_write_ids(&self, record: &TransactionRecord, tables: &[TableId]) -> Result<(i64, Vec<i64>)> {
        let names: Vec<_> = tables.iter().map(|table| self.identity(*table).map(|at| at.name)).try_collect()?;
        names.iter().try_for_each(|name| self.client.check_has_write_ids(name))?;
        let host = format!("{:.HOST_CHARS$} {}", self.client.host, signature(&record.owner));
        let nothing = || Error::Metastore("it gave no id".to_owned());
        let id = self.client.open_transactions(1, &record.user, host)?.pop().ok_or_else(nothing)?;
        self.writers.vitals(&record.owner).inspect(|vitals| vitals.transactions.lock().push(id));
        self.write_ids.open.lock().insert(id, (record.clone(), tables.to_vec()));
        let write_ids = names.iter().map(|name| self.client.allocate(name, &[id])?.pop().ok_or_else(nothing));
        Ok((id, write_ids.collect::<Result<_>>().inspect_err(|_| drop(self.client.abort(id)))?))
    }

    /// Tells the metastore where a transaction writes, before any directory appears there. Its compactor goes by that,
    /// and an aborted transaction that has named no place is forgotten, which makes its write ids valid.
    ///
    /// Only a request for locks can say so. Nobody waits for these, and they end with the transaction.
    pub(super) fn announce_writes(&self, changes: &[Change], intent: &Intent) -> Reply<()> {
        let is_update = |at: &Location| {
            let mut names = at.ancestors().take(2).filter_map(|at| DirectoryName::parse(at.name()));
            names.any(|name| name.kind != DirectoryKind::Delta)
        };
        let operation = if intent.moves.iter().any(|at| is_update(&at.to)) { hms::UPDATES } else { hms::INSERTS };
        for change in changes {
            let Change::CommitTransaction(id) = change else { continue };
            let Some((record, tables)) = self.write_ids.open.lock().get(id).cloned() else { continue };
            let mut components = Vec::new();
            for (table, changes) in by_table(changes).into_iter().filter(|(table, _)| tables.contains(table)) {
                let Ok(identity) = self.identity(table) else { continue };
                let partitions = changes.partitions.keys().map(|name| Some((*name).clone()));
                for partition in partitions.chain((identity.keys == 0).then_some(None)) {
                    let (database, table) = (identity.name.database.clone(), Some(identity.name.name.clone()));
                    let (kind, level) = (hms::SHARED_READ, level_of(&table, &partition));
                    let (operation, is_transactional) = (Some(operation), Some(true));
                    components.push(hms::LockComponent {
                        kind,
                        level,
                        database,
                        table,
                        partition,
                        operation,
                        is_transactional,
                    });
                }
            }
            for page in components.chunks(self.client.page) {
                let request = self.client.lock_request(&record.user, &record.owner, page.to_vec());
                self.client
                    .ask::<hms::LockResponse>("lock", &(hms::LockRequest { transaction: Some(*id), ..request },))?;
            }
        }
        Ok(())
    }

    pub(super) fn list_transactions(&self) -> Result<Vec<TransactionRecord>> {
        let (_, open): (i64, Vec<hms::TransactionInfo>) = self.client.ask("get_open_txns_info", &())?;
        let record = |info: hms::TransactionInfo| TransactionRecord {
            id: info.id,
            aborted: info.state == hms::ABORTED,
            // An aborted one stays until Hive has cleaned up after it, and is nobody's any more.
            owner: signer(&info.host).filter(|_| info.state == hms::OPEN).unwrap_or_default().to_owned(),
            user: info.user,
            started: info.started.unwrap_or_default(),
            in_hive: Some((info.host, info.heartbeat.unwrap_or_default())),
        };
        Ok(open.into_iter().map(record).sorted_by_key(|record| record.id).collect())
    }

    fn transaction_list(&self, at: Version) -> Result<Arc<TransactionList>> {
        self.write_ids.lists.recall(&self.clock, at, (), || Ok(self.client.transaction_list()?.into()))
    }

    pub fn valid_writes(&self, at: Version, table: &Table) -> Result<ValidWrites> {
        self.client.check_has_write_ids(&table.name)?;
        let list = self.transaction_list(at)?;
        self.write_ids
            .valid
            .recall(&self.clock, at, table.name.clone(), || Ok(self.client.valid_writes(&table.name, &list)?))
    }

    /// What to read of the `entries` below `top`, which include Hive's open and aborted writes and compactions.
    pub fn committed_state(
        &self,
        at: Version,
        table: &Table,
        top: &Location,
        mut entries: Vec<Entry>,
    ) -> Result<AcidState> {
        let (valid, list) = (self.valid_writes(at, table)?, self.transaction_list(at)?);
        let first_name = |entry: &Entry| entry.file.location.relative_to(top)?.split('/').next().map(str::to_owned);
        let mut excluded = Vec::new();
        for text in entries.iter().filter_map(first_name).unique() {
            let Some(name) = DirectoryName::parse(&text) else { continue };
            let compaction = DirectoryName::compaction_of(&text);
            let is_base = name.kind == DirectoryKind::Base;
            let is_compacted = compaction.is_some()
                || is_base && !valid.contains(name.max_write_id) && self.says_compacted(&top.join(&text))?;
            let counts = |valid: &ValidWrites, list: &TransactionList| {
                compaction.is_none_or(|id| list.has_committed(id)) && valid.admits(name, is_compacted)
            };
            if counts(&valid, &list) {
                continue;
            }
            // Hive's cleaner does not wait for our readers, and may have removed what this directory replaces.
            if is_base || is_compacted || name.min_write_id < name.max_write_id {
                let list = self.client.transaction_list()?;
                if counts(&self.client.valid_writes(&table.name, &list)?, &list) {
                    return Err(Error::Conflict(format!("table {}", table.name)));
                }
            }
            excluded.push(text);
        }
        entries.retain(|entry| first_name(entry).is_none_or(|text| !excluded.contains(&text)));
        let state = AcidState::choose(top, entries);
        let is_mixed = state.directories().any(|directory| valid.is_mixed(directory.name));
        Ok(AcidState { valid_writes: is_mixed.then_some(valid), ..state })
    }

    /// Hive 3 marks a compacted base only by a file in it.
    fn says_compacted(&self, base: &Location) -> Result<bool> {
        let Some((file, _)) = self.journal.files.open(&base.join(COMPACTED_FILE.0))? else { return Ok(false) };
        Ok(String::from_utf8_lossy(&file.read(0..file.size().min(1024))?).contains("compacted"))
    }
}
