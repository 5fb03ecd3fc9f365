//! An executor's side: makes tasks of programs and tickets.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::datatypes::Int32Type;
use datafusion::common::DataFusionError;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use hive_catalog::{ExecutorFiles, FileContext, SharedStorage};
use hive_functions::CallContext;
use hive_serde::format::Formats;
use parking_lot::Mutex;

use super::decode::{Decoder, Made};
use super::program::{Measures, Output, Program, Report, Statement, Ticket, unpack};
use super::{Block, Blocks, Failure, Plan, PlanResult};
use crate::session::state::runtime;
use crate::{Error, HiveOptions, Result, Settings, optimizer};

/// What the tasks of one executor share: its memory, its clients of storage, and its formats. It opens no warehouse.
pub struct Worker {
    settings: Settings,
    runtime: Arc<RuntimeEnv>,
    /// Those of the running statements that have a lower limit of memory.
    limited: Mutex<HashMap<u128, Weak<RuntimeEnv>>>,
    storage: SharedStorage,
    formats: Formats,
}

/// Gives the number of each row's share.
pub type Numbering = dyn Fn(&RecordBatch) -> PlanResult<UInt32Array> + Send + Sync;

/// How the rows of a task are divided into shares.
#[derive(Clone)]
pub enum Routing {
    /// All stages must hash alike.
    Hash(Vec<PhysicalExprRef>),
    Numbered(Arc<Numbering>),
}

pub struct Task {
    pub routing: Option<Routing>,
    /// Whether its blocks are to be compressed.
    pub compresses: bool,
    pub context: Arc<TaskContext>,
    plan: Plan,
    files: Arc<ExecutorFiles>,
    made: Made,
    started: Instant,
}

impl Worker {
    pub fn new(options: HiveOptions) -> Result<Self> {
        let settings = options.settings()?;
        let (runtime, storage) = (runtime(&settings)?, SharedStorage::new(settings.values())?);
        Ok(Self { settings, runtime, limited: Mutex::default(), storage, formats: options.formats })
    }

    /// Those of the executor itself. A task has those of its statement.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// `inputs` has the blocks for this task from each input of its stage. `cores` tasks share the memory.
    pub fn task(
        &self,
        program: &[u8],
        ticket: &[u8],
        inputs: Vec<Vec<Block>>,
        blocks: Arc<dyn Blocks>,
        cores: usize,
    ) -> Result<Task> {
        let started = Instant::now();
        let (Program { statement, tables, top, output, tasks }, ticket): (_, Ticket) =
            (unpack(program)?, unpack(ticket)?);
        let (task, runtime) = (ticket.task, self.runtime_of(&statement)?);
        let files = self.storage.for_task(Arc::clone(&statement.settings), statement.moved_files);
        let call = CallContext {
            time_zone: statement.time_zone,
            // Each function brings the coordinator's.
            machine_zone: statement.time_zone,
            now: statement.now,
            database: statement.database,
            user: statement.user,
            login: statement.login,
            may_read_files: false,
            write_id: Arc::new(statement.write_id.map_or_else(OnceLock::new, OnceLock::from)),
            settings: statement.settings,
            task,
            tasks,
        };
        let decoder = Decoder {
            tables,
            ticket,
            inputs,
            blocks,
            files: FileContext::on_executor(Arc::clone(&files), self.formats.clone(), call.time_zone),
            context: Arc::new(optimizer::task_context(&runtime, &call.settings, cores)?),
            call: Arc::new(call),
            made: Default::default(),
        };
        let rows = decoder.node(top)?;
        let routing = routing(&decoder, &output, &rows)?;
        let plan = match output {
            Output::Files { order, shares_partitions } => {
                order.plan(&decoder.files, rows, (task, tasks), shares_partitions)?
            }
            _ => rows,
        };
        let compresses = decoder.call.flag("hive.exec.compress.intermediate", false);
        Ok(Task {
            routing,
            compresses,
            context: decoder.context,
            plan,
            files,
            made: decoder.made.into_inner(),
            started,
        })
    }

    fn runtime_of(&self, statement: &Statement) -> Result<Arc<RuntimeEnv>> {
        let Some(new) = optimizer::within_limit(&self.runtime, &statement.settings)? else {
            return Ok(Arc::clone(&self.runtime));
        };
        let mut limited = self.limited.lock();
        limited.retain(|_, runtime| runtime.strong_count() > 0);
        let runtime = limited.get(&statement.id).and_then(Weak::upgrade).unwrap_or(new);
        limited.insert(statement.id, Arc::downgrade(&runtime));
        Ok(runtime)
    }
}

fn routing(decoder: &Decoder, output: &Output, rows: &Plan) -> PlanResult<Option<Routing>> {
    let task = decoder.ticket.task;
    let numbering: Arc<Numbering> = match *output {
        Output::Rows | Output::Files { .. } => return Ok(None),
        Output::Hash(ref keys) => return Ok(Some(Routing::Hash(decoder.exprs(keys, &rows.schema())?))),
        Output::Numbered(ref number) => {
            let number = decoder.expr(number, &rows.schema())?;
            Arc::new(move |batch| {
                let numbers = number.evaluate(batch)?.into_array(batch.num_rows())?;
                Ok(numbers.as_primitive::<Int32Type>().iter().map(|number| number.unwrap_or(0) as u32).collect())
            })
        }
        Output::InTurn { shares } => {
            let next = AtomicU32::new(task);
            Arc::new(move |batch| {
                Ok(UInt32Array::from_value(next.fetch_add(1, Ordering::Relaxed) % shares, batch.num_rows()))
            })
        }
        Output::ToWriters { ref order, writers, pieces } => {
            Arc::new(order.router(&decoder.files, writers, task % pieces)?)
        }
    };
    Ok(Some(Routing::Numbered(numbering)))
}

impl Task {
    pub fn rows(&self) -> PlanResult<SendableRecordBatchStream> {
        self.plan.execute(0, Arc::clone(&self.context))
    }

    /// What the coordinator is to know of a task that has succeeded, and has put out so many rows and bytes.
    pub fn report(&self, rows: u64, bytes: u64) -> String {
        let measured = self.made.nodes.iter().filter_map(|(index, node)| {
            let metrics = node.metrics()?;
            Some((*index, (metrics.output_rows()? as u64, metrics.elapsed_compute().unwrap_or(0) as u64)))
        });
        let measures =
            Measures { rows, bytes, nanos: self.started.elapsed().as_nanos() as u64, nodes: measured.collect() };
        serde_json::json!(Report { notices: self.files.notices.take_tallies(), measures }).to_string()
    }

    pub fn failure(&self, error: DataFusionError) -> Failure {
        match error.find_root() {
            DataFusionError::ResourcesExhausted(message) => Failure::OutOfMemory(message.clone()),
            _ if self.files.missed_a_file() => Failure::MovedFile(Error::from(error).message().to_owned()),
            _ => Error::from(error).into(),
        }
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Worker")
    }
}
