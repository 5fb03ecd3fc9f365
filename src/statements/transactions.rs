//! SHOW LOCKS, TRANSACTIONS and COMPACTIONS, and ABORT.

use std::collections::HashMap;

use hive_catalog::layout::parse_partition_name;
use hive_catalog::{CompactionRecord, HiveLock, LockRecord, PartitionFilter};
use hive_dialect::ast::{ExprKind, OrderItem, Scope, ShowCompactions, TransactionStatement};
use itertools::Itertools;

use super::{compact, partitions};
use crate::session::StatementContext;
use crate::{Error, Output, Result};

/// The embedded metastore serves one machine.
const HOST: &str = "localhost";
const NO_VALUE: &str = " --- ";
const POOL: &str = "default";

/// The names of the columns, and the heading that the command line prints as a first row.
struct Layout(&'static str, &'static str);

const LOCKS: Layout = Layout(
    "lockid,database,table,partition,lock_state,blocked_by,lock_type,transaction_id,last_heartbeat,acquired_at,user,\
     hostname,agent_info",
    "Lock ID,Database,Table,Partition,State,Blocked By,Type,Transaction ID,Last Heartbeat,Acquired At,User,Hostname,\
     Agent Info",
);
const TRANSACTIONS: Layout = Layout(
    "txnid,state,startedtime,lastheartbeattime,user,host",
    "Transaction ID,Transaction State,Started Time,Last Heartbeat Time,User,Hostname",
);
const COMPACTIONS: Layout = Layout(
    "compactionid,dbname,tabname,partname,type,state,workerhost,workerid,enqueuetime,starttime,duration,hadoopjobid,\
     errormessage,initiatorhost,initiatorid,poolname,txnid,nexttxnid,committime,hightestwriteid",
    "CompactionId,Database,Table,Partition,Type,State,Worker host,Worker,Enqueue Time,Start Time,Duration(ms),\
     HadoopJobId,Error message,Initiator host,Initiator,Pool name,TxnId,Next TxnId,Commit Time,Highest WriteId",
);

impl Layout {
    fn output(&self, cx: &StatementContext, rows: impl IntoIterator<Item = Vec<String>>) -> Output {
        let heading = cx.padded.then(|| self.1.split(',').map(str::to_owned).collect());
        let rows = heading.into_iter().chain(rows).map(|row| row.into_iter().map(Some).collect());
        Output::text(&self.0.split(',').collect_vec(), rows.collect())
    }
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

pub(super) async fn run(cx: &StatementContext, statement: &TransactionStatement) -> Result<Output> {
    match statement {
        TransactionStatement::Compact(request) => compact::run(cx, request).await,
        TransactionStatement::ShowCompactions(show) => show_compactions(cx, show),
        TransactionStatement::ShowTransactions => show_transactions(cx),
        TransactionStatement::ShowLocks { scope, .. } => show_locks(cx, scope),
        TransactionStatement::AbortTransactions(ids) => abort(cx, ids),
        TransactionStatement::AbortCompactions(_) => Err(Error::invalid(
            "no compaction is ever queued here: cancel the statement that runs it, or ask Hive to abort one of its own",
        )),
    }
}

fn abort(cx: &StatementContext, ids: &[u64]) -> Result<Output> {
    let open = cx.warehouse.transactions()?;
    for id in ids {
        match open.iter().find(|transaction| u64::try_from(transaction.id) == Ok(*id)) {
            Some(transaction) => cx.warehouse.abort(transaction.id)?,
            None => cx.notices.add(format!("Transaction {id} is not open, so it was not aborted.")),
        }
    }
    Ok(Output::none())
}

/// Whoever is listed is alive now, which is all that a heartbeat would say.
fn heartbeat() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

fn show_transactions(cx: &StatementContext) -> Result<Output> {
    let rows = cx.warehouse.transactions()?.into_iter().map(|open| {
        let (host, heartbeat) = open.in_hive.unwrap_or_else(|| (HOST.to_owned(), heartbeat()));
        row![open.id, if open.aborted { "ABORTED" } else { "OPEN" }, open.started, heartbeat, open.user, host]
    });
    Ok(TRANSACTIONS.output(cx, rows))
}

/// The objects that a SHOW statement is limited to.
#[derive(Default)]
struct Selection {
    database: Option<String>,
    table: Option<String>,
    partitions: Option<PartitionFilter>,
}

impl Selection {
    fn new(cx: &StatementContext, scope: &Scope) -> Result<Self> {
        Ok(match scope {
            Scope::Warehouse => Self::default(),
            Scope::Database(name) => {
                Self { database: Some(cx.warehouse.database(&name.name)?.name), ..Self::default() }
            }
            Scope::Table(target) => {
                let table = cx.table(&target.table)?;
                let spec = target.partition.as_ref().map(|spec| partitions::spec(cx, &table, spec)).transpose()?;
                let partitions = spec.map(|spec| PartitionFilter::matching(&spec));
                Self { database: Some(table.name.database), table: Some(table.name.name), partitions }
            }
        })
    }

    fn includes(&self, database: &str, table: Option<&str>, partition: Option<&str>) -> bool {
        let values =
            partition.and_then(parse_partition_name).into_iter().flatten().map(|(_, value)| value).collect_vec();
        self.database.as_ref().is_none_or(|wanted| wanted == database)
            && self.table.as_deref().is_none_or(|wanted| Some(wanted) == table)
            && self.partitions.as_ref().is_none_or(|filter| filter.accepts(&values))
    }
}

fn show_locks(cx: &StatementContext, scope: &Scope) -> Result<Output> {
    let selection = Selection::new(cx, scope)?;
    let transactions: HashMap<_, _> =
        cx.warehouse.transactions()?.into_iter().map(|open| (open.owner, open.id)).collect();
    let or_null = |value: Option<String>| value.unwrap_or_else(|| "NULL".to_owned());
    let locks = (1..).zip(cx.warehouse.locks()?);
    let locks =
        locks.filter(|(_, lock)| selection.includes(&lock.database, lock.table.as_deref(), lock.partition.as_deref()));
    let rows = locks.map(|(number, lock): (usize, LockRecord)| {
        let transaction = transactions.get(&lock.owner).copied().filter(|_| !lock.owner.is_empty());
        let shown = lock.in_hive.unwrap_or_else(|| {
            let id = format!("{}.{number}", lock.process);
            HiveLock { id, blocked_by: None, transaction, heartbeat: heartbeat(), host: HOST.to_owned() }
        });
        row![
            shown.id,
            lock.database,
            or_null(lock.table),
            or_null(lock.partition),
            if lock.acquired.is_some() { "ACQUIRED" } else { "WAITING" },
            shown.blocked_by.map_or(" ".repeat(12), |id| id.to_string()),
            lock.kind,
            or_null(shown.transaction.or(transaction).map(|id| id.to_string())),
            shown.heartbeat,
            or_null(lock.acquired.map(|time| time.to_string())),
            lock.user,
            shown.host,
            lock.statement,
        ]
    });
    Ok(LOCKS.output(cx, rows))
}

fn state_of(compaction: &CompactionRecord) -> &str {
    let own = if compaction.refusal.is_some() { "refused" } else { "succeeded" };
    compaction.in_hive.as_ref().map_or(own, |hive| &hive.state)
}

fn pool_of(compaction: &CompactionRecord) -> &str {
    compaction.in_hive.as_ref().and_then(|hive| hive.pool.as_deref()).unwrap_or(POOL)
}

fn show_compactions(cx: &StatementContext, show: &ShowCompactions) -> Result<Output> {
    let selection = Selection::new(cx, &show.scope)?;
    let is =
        |wanted: &Option<String>, value: &str| wanted.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(value));
    let mut compactions = cx.warehouse.compactions()?;
    compactions.retain(|done| {
        show.id.is_none_or(|id| u64::try_from(done.id) == Ok(id))
            && selection.includes(&done.table.database, Some(&done.table.name), done.partition.as_deref())
            && is(&show.pool, pool_of(done))
            && is(&show.kind, &done.kind.to_string())
            && is(&show.status, state_of(done))
    });
    let mut rows = compactions.into_iter().rev().map(compaction_row).collect_vec();
    for item in show.order_by.iter().rev() {
        let column = sort_column(item)?;
        let key = |row: &Vec<String>| (row[column].parse::<i64>().ok(), row[column].clone());
        rows.sort_by(|a, b| if item.descending { key(b).cmp(&key(a)) } else { key(a).cmp(&key(b)) });
    }
    let count = |number: u64| usize::try_from(number).unwrap_or(usize::MAX);
    let (skipped, taken) = show.limit.map_or((0, usize::MAX), |limit| (count(limit.offset), count(limit.count)));
    Ok(COMPACTIONS.output(cx, rows.into_iter().skip(skipped).take(taken)))
}

fn sort_column(item: &OrderItem) -> Result<usize> {
    let position = match &item.expr.kind {
        ExprKind::Column(column) => COMPACTIONS.0.split(',').position(|name| name.eq_ignore_ascii_case(&column.name)),
        _ => None,
    };
    position
        .ok_or_else(|| Error::invalid(format!("compactions can be ordered by {}", COMPACTIONS.0)).at(item.expr.span))
}

fn compaction_row(done: CompactionRecord) -> Vec<String> {
    let host = if done.in_hive.is_some() { NO_VALUE } else { HOST };
    row![
        done.id,
        done.table.database,
        done.table.name,
        done.partition.as_deref().unwrap_or(NO_VALUE),
        done.kind,
        state_of(&done),
        host,
        done.in_hive.as_ref().and_then(|hive| hive.worker.as_deref()).unwrap_or(NO_VALUE),
        done.started,
        done.started,
        done.duration_millis,
        NO_VALUE,
        done.refusal.as_deref().unwrap_or(NO_VALUE),
        host,
        if done.automatic { "automatic" } else { "manual" },
        pool_of(&done),
        NO_VALUE,
        NO_VALUE,
        done.started + done.duration_millis,
        done.highest_write_id,
    ]
}
