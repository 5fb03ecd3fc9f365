//! A session: what one user has set and chosen, over a warehouse that others share.

mod context;
mod java;
mod names;
mod paths;
mod rehearsal;
pub(crate) mod state;
mod unknowns;
pub(crate) mod worker;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use datafusion::prelude::SessionContext;
use hive_catalog::{DEFAULT_DATABASE, Location, Transaction, TransactionOptions, Warehouse, WarehouseSession};
use hive_dialect::ast::Statement;
use hive_serde::format::Formats;
use hive_serde::{Notices, Properties};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

pub(crate) use context::StatementContext;
pub(crate) use java::Definition;
use rehearsal::Scratch;
use worker::Interrupt;

use crate::cluster::Cluster;
use crate::commands::{Command, Resources};
use crate::options::{WaitListener, warehouse_root};
use crate::physical::Progress;
use crate::settings::{Variables, WAREHOUSE_DIR};
use crate::{Access, Error, ErrorKind, HiveOptions, Output, Result, Settings, statements};

/// A retry locks before it reads, so it loses again only to changes of other tables that it names.
const MAX_ATTEMPTS: usize = 8;

/// Runs HiveQL. Clones are the same session; [`sibling`](Self::sibling) makes another.
#[derive(Clone)]
pub struct HiveSession {
    pub(crate) shared: Arc<Shared>,
    /// Supplies the runtime, and the tables and functions that its owner registered.
    pub(crate) host: SessionContext,
    /// Stands in for the session's settings during one statement.
    overlaid: Option<Settings>,
}

/// Kept apart from the host, whose configuration holds it.
pub(crate) struct Shared {
    pub warehouse: Warehouse,
    pub formats: Formats,
    pub access: Access,
    pub user: String,
    /// The name that was given for the user, if one was.
    pub login: Option<String>,
    pub pads_cells: bool,
    pub notices: Notices,
    /// What RESET goes back to.
    pub initial: Variables,
    pub progress: Arc<Progress>,
    /// Only a rehearsal has one.
    pub scratch: Option<Arc<Scratch>>,
    pub cluster: Option<Arc<dyn Cluster>>,
    java: Arc<hive_java::Java>,
    tables: WarehouseSession,
    /// The copies of remote files that were added.
    downloads: Mutex<Vec<tempfile::TempDir>>,
    on_wait: Option<WaitListener>,
    interrupt: Notify,
    choices: Mutex<Choices>,
}

/// What statements change in their session.
pub(crate) struct Choices {
    pub variables: Variables,
    pub database: String,
    /// Macros and temporary functions, by their names in lower case.
    pub functions: BTreeMap<String, Definition>,
    pub resources: Resources,
}

impl HiveSession {
    /// Opens the warehouse, and makes it on first use.
    pub fn open(options: HiveOptions) -> Result<Self> {
        let shared = Shared::open(options)?;
        Ok(Self::new(shared.clone(), state::bare_context(&shared.initial.settings)?))
    }

    pub(crate) fn new(shared: Arc<Shared>, host: SessionContext) -> Self {
        Self { shared, host, overlaid: None }
    }

    /// Another session on the same warehouse and memory, with its own settings and temporary tables.
    /// `options` apply on top of the settings with which this session started.
    pub fn sibling(&self, mut options: HiveOptions) -> Result<Self> {
        options.setting_keys().try_for_each(|key| options.access.check_setting(key))?;
        options.cluster = options.cluster.or_else(|| self.shared.cluster.clone());
        let user = options.user.clone().unwrap_or_else(|| self.shared.user.clone());
        let mut variables = Variables::new(self.shared.initial.settings.clone(), &options.access, &user);
        options.apply(&mut variables)?;
        Ok(Self::new(
            Shared::new(self.shared.warehouse.clone(), variables, user, options, self.shared.scratch.clone()),
            self.host.clone(),
        ))
    }

    /// Runs one statement or command, given without its semicolon. Dropping the future cancels it.
    pub async fn execute(&self, statement: &str) -> Result<Output> {
        let (session, statement) = (self.clone(), statement.to_owned());
        let work = move |interrupt| async move { session.run(&statement, &interrupt).await };
        worker::run_until(self.shared.interrupt.notified(), work).await
    }

    /// As [`execute`](Self::execute), with these settings for this statement alone.
    pub async fn execute_with(&self, statement: &str, overlay: &Properties) -> Result<Output> {
        let mut settings = self.settings();
        for (key, value) in overlay {
            self.shared.access.check_setting(key)?;
            settings.set(key, value)?;
        }
        Self { overlaid: Some(settings), ..self.clone() }.execute(statement).await
    }

    /// Makes each running [`execute`](Self::execute) end soon. One that still succeeds has taken effect.
    pub fn cancel(&self) {
        self.shared.interrupt.notify_waiters();
    }

    /// Removes and returns what statements have had to say besides rows, such as values that did not fit a column.
    pub fn take_notices(&self) -> Vec<String> {
        self.shared.notices.take()
    }

    /// About how many bytes of files the latest statement has read, and of how many.
    pub fn progress(&self) -> (u64, u64) {
        self.shared.progress.bytes()
    }

    pub fn settings(&self) -> Settings {
        self.overlaid.clone().unwrap_or_else(|| self.shared.settings())
    }

    pub fn database(&self) -> String {
        self.choices().database.clone()
    }

    /// The names of all functions that can be called, as SHOW FUNCTIONS lists them.
    pub fn function_names(&self) -> Result<Vec<String>> {
        statements::function_names(self, &self.snapshot()?)
    }

    /// Replaces `${...}` as a statement's text has it replaced.
    pub fn substitute(&self, text: &str) -> Result<String> {
        Ok(self.choices().variables.substitute(text)?.into_owned())
    }

    /// The databases and tables as they are now.
    pub fn snapshot(&self) -> Result<Transaction> {
        self.shared.snapshot()
    }

    /// Whether a session with this `access` could name the location.
    pub fn check_location(&self, location: &Location, access: &Access) -> Result<()> {
        access.check_path(location, &self.shared.warehouse)
    }

    pub(crate) fn choices(&self) -> MutexGuard<'_, Choices> {
        self.shared.choices.lock()
    }

    async fn run(&self, statement: &str, interrupt: &Interrupt) -> Result<Output> {
        self.shared.progress.reset();
        if let Some(command) = Command::recognize(statement) {
            return command.run(self);
        }
        let mut text = self.substitute(statement)?;
        if self
            .settings()
            .get("hive.support.quoted.identifiers")
            .is_some_and(|style| style.eq_ignore_ascii_case("standard"))
        {
            text = hive_dialect::backtick_names(&text).to_string();
        }
        self.run_hiveql(&text, interrupt).await.map_err(|error| error.in_statement(&text))
    }

    async fn run_hiveql(&self, text: &str, interrupt: &Interrupt) -> Result<Output> {
        let statement =
            hive_dialect::parse_statement(text).map_err(|error| Error::from(error).with_kind(ErrorKind::Syntax))?;
        let mut transaction = self.shared.begin(text, &self.settings(), interrupt.flag.clone())?;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match interrupt.stops(self.attempt(text, &statement, &transaction, interrupt)).await {
                Ok(output) => return Ok(output),
                Err(error) => error,
            };
            if error.kind == ErrorKind::Conflict && attempts < MAX_ATTEMPTS {
                transaction = transaction.restart()?;
                continue;
            }
            // Tasks of the statement may still hold the transaction, and with it locks and staged files.
            transaction.rollback();
            // After a write's commit, all that is left to cancel is the compaction that follows it.
            let took_effect = error.kind == ErrorKind::Cancelled && transaction.has_committed();
            return if took_effect { Ok(Output::none()) } else { Err(error) };
        }
    }

    async fn attempt(
        &self,
        text: &str,
        statement: &Statement,
        transaction: &Transaction,
        interrupt: &Interrupt,
    ) -> Result<Output> {
        let cx = StatementContext::new(self, text, transaction.clone())?.with_host_tables(statement).await?;
        cx.java.cancel_by(interrupt.flag.clone());
        let output = match self.shared.scratch {
            Some(_) => rehearsal::run(&cx, statement).await,
            None => statements::run(&cx, statement).await,
        };
        let was_cancelled = cx.java.uses_java() && cx.java.is_cancelled();
        let output = output.map_err(|error| if was_cancelled { Error::cancelled() } else { error })?;
        // A query goes on while its rows are read.
        cx.java.cancel_by(Arc::default());
        Ok(output)
    }
}

impl fmt::Debug for HiveSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shared.fmt(f)
    }
}

impl Shared {
    pub fn open(options: HiveOptions) -> Result<Arc<Self>> {
        let (variables, user, root) = Self::prepare(&options)?;
        Ok(Self::new(Warehouse::open(&root, variables.settings.values())?, variables, user, options, None))
    }

    /// The variables, user and warehouse that the options give.
    fn prepare(options: &HiveOptions) -> Result<(Variables, String, Location)> {
        let user = options.user.clone().unwrap_or_else(process_user);
        let mut variables = Variables::new(Settings::default(), &options.access, &user);
        options.apply(&mut variables)?;
        let root = warehouse_root(&variables, &user)?;
        if variables.settings.get(WAREHOUSE_DIR).is_none() {
            let is_plain = Location::qualified("/", variables.settings.values(), &user)?.is_local();
            variables.settings.set(WAREHOUSE_DIR, if is_plain { root.path() } else { root.as_str() })?;
        }
        Ok((variables, user, root))
    }

    fn new(
        warehouse: Warehouse,
        variables: Variables,
        user: String,
        options: HiveOptions,
        scratch: Option<Arc<Scratch>>,
    ) -> Arc<Self> {
        let choices = Choices {
            variables: variables.clone(),
            database: DEFAULT_DATABASE.to_owned(),
            functions: BTreeMap::new(),
            resources: Resources::default(),
        };
        Arc::new(Self {
            tables: warehouse.session(),
            downloads: Mutex::default(),
            warehouse,
            formats: options.formats,
            access: options.access,
            user,
            login: options.user,
            pads_cells: options.pads_cells,
            notices: Notices::default(),
            initial: variables,
            progress: Arc::default(),
            scratch,
            cluster: options.cluster,
            java: Arc::default(),
            on_wait: options.on_wait,
            interrupt: Notify::new(),
            choices: Mutex::new(choices),
        })
    }

    fn settings(&self) -> Settings {
        self.choices.lock().variables.settings.clone()
    }

    pub fn snapshot(&self) -> Result<Transaction> {
        self.begin("", &self.settings(), Arc::default())
    }

    fn begin(&self, statement: &str, settings: &Settings, cancelled: Arc<AtomicBool>) -> Result<Transaction> {
        Ok(self.tables.begin(TransactionOptions {
            settings: settings.values().clone(),
            notices: self.notices.clone(),
            user: self.user.clone(),
            statement: statement.to_owned(),
            on_wait: self.on_wait.clone(),
            cancelled,
        })?)
    }
}

fn process_user() -> String {
    uzers::get_current_username()
        .map_or_else(|| uzers::get_current_uid().to_string(), |name| name.display().to_string())
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HiveSession").field("warehouse", self.warehouse.root()).finish_non_exhaustive()
    }
}
