//! All that one run of one statement works with.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use hive_catalog::{FileContext, Location, Table, TableName, Transaction};
use hive_dialect::ast::{ObjectName, Query, Statement, Text};
use hive_dialect::resolver::{ResolvedQuery, Resolver};
use hive_functions::CallContext;
use hive_serde::format::Formats;
use hive_serde::time::Zone;
use hive_serde::{Notices, Properties};

use super::names::{HostTables, Names};
use super::state::statement_state;
use super::unknowns::Unknowns;
use crate::cluster::Coordinator;
use crate::engine::Engine;
use crate::optimizer::ClusterShape;
use crate::physical::{HivePlanner, ScriptHost, has_shuffle};
use crate::settings::{ENGINE, machine_zone};
use crate::{Error, ErrorKind, HiveSession, Result, Settings};

pub(crate) struct StatementContext {
    pub session: HiveSession,
    /// What the statement's spans point into.
    pub text: String,
    /// The statement's snapshot, through which it also makes its changes.
    pub warehouse: Transaction,
    pub database: String,
    pub settings: Settings,
    pub time_zone: Zone,
    pub call: Arc<CallContext>,
    pub notices: Notices,
    pub formats: Formats,
    /// Whether DESCRIBE and SHOW pad their cells.
    pub padded: bool,
    pub(super) host_tables: HostTables,
    pub(super) java: Arc<hive_java::Statement>,
    pub(super) unknowns: Unknowns,
}

impl StatementContext {
    pub fn new(session: &HiveSession, text: &str, warehouse: Transaction) -> Result<Self> {
        let (settings, database) = (session.settings(), session.database());
        let time_zone = settings.time_zone()?;
        let call = CallContext {
            time_zone,
            machine_zone: machine_zone(),
            database: database.clone(),
            user: session.shared.user.clone(),
            login: session.shared.login.clone(),
            may_read_files: session.shared.access.roots.is_none(),
            settings: settings.values().clone(),
            ..CallContext::default()
        };
        Ok(Self {
            session: session.clone(),
            text: text.to_owned(),
            warehouse,
            database,
            settings,
            time_zone,
            call: Arc::new(call),
            notices: session.shared.notices.clone(),
            formats: session.shared.formats.clone(),
            padded: session.shared.pads_cells,
            host_tables: HostTables::default(),
            java: hive_java::Statement::new(&session.shared.java),
            unknowns: session.shared.scratch.as_ref().map(|scratch| scratch.unknowns()).unwrap_or_default(),
        })
    }

    /// Loads the tables of the host's own catalogs that the statement names.
    pub(super) async fn with_host_tables(self, statement: &Statement) -> Result<Self> {
        Ok(Self { host_tables: HostTables::load(&self, statement).await?, ..self })
    }

    pub fn with_table(mut self, name: TableName, table: Arc<dyn TableProvider>) -> Self {
        self.host_tables.0.insert(name, table);
        self
    }

    pub fn flag(&self, key: &str) -> bool {
        self.settings.flag(key)
    }

    /// The settings that were given, without defaults.
    pub fn properties(&self) -> &Arc<Properties> {
        self.settings.values()
    }

    /// A path that the user wrote, checked against what the session may use.
    pub fn location(&self, path: &Text) -> Result<Location> {
        self.session.location(&path.value).map_err(|error| error.at(path.span))
    }

    /// As `location`, for a statement that may say LOCAL.
    pub fn location_if(&self, is_local: bool, path: &Text) -> Result<Location> {
        if is_local {
            self.session.local_location(&path.value).map_err(|error| error.at(path.span))
        } else {
            self.location(path)
        }
    }

    pub fn table_name(&self, name: &ObjectName) -> TableName {
        TableName::new(name.database.as_deref().unwrap_or(&self.database), &name.name)
    }

    /// The table or view, or an error that offers the nearest name.
    pub fn table(&self, name: &ObjectName) -> Result<Table> {
        let full_name = self.table_name(name);
        self.unknowns.meet_table(&full_name);
        if let Some(table) = self.warehouse.find_table(&full_name)? {
            return Ok(table);
        }
        let advice = match self.warehouse.find_database(&full_name.database)? {
            Some(_) => hive_dialect::nearest(&name.name, self.warehouse.table_names(&full_name.database)?)
                .map(|near| format!("; did you mean '{near}'?")),
            None => Some(format!(": {}", self.unknown_database(&full_name.database)?)),
        };
        let message = format!("Table not found {name}{}", advice.unwrap_or_default());
        Err(Error::new(ErrorKind::TableNotFound, message).at(name.span))
    }

    pub fn unknown_database(&self, name: &str) -> Result<String> {
        let near = hive_dialect::nearest(name, self.warehouse.database_names()?);
        Ok(format!(
            "database {name} does not exist{}",
            near.map(|near| format!("; did you mean '{near}'?")).unwrap_or_default()
        ))
    }

    /// Lends a resolver that sees the warehouse, the session's functions and the host's tables.
    pub fn resolve<T>(&self, work: impl FnOnce(&Resolver) -> hive_dialect::Result<T>) -> Result<T> {
        let names = Names::new(self);
        let result = work(&Resolver::new(&names, self.call.clone()));
        result.map_err(|error| names.classify(error))
    }

    pub fn resolve_query(&self, query: &Query) -> Result<ResolvedQuery> {
        self.resolve(|resolver| resolver.resolve_query(query))
    }

    pub fn files(&self) -> FileContext {
        FileContext::new(self.warehouse.clone(), self.formats.clone(), self.time_zone)
    }

    /// Whether the statement's plans are for a cluster. A rehearsal reaches none.
    pub fn uses_cluster(&self) -> bool {
        let is_asked = self.settings.get(ENGINE).is_some_and(|engine| engine.eq_ignore_ascii_case("ballista"));
        is_asked && self.session.shared.scratch.is_none()
    }

    /// What plans and runs `plans`, where the settings say.
    pub async fn engine<'a>(&self, plans: impl IntoIterator<Item = &'a LogicalPlan>) -> Result<Engine> {
        let coordinator = if self.uses_cluster() { Some(Coordinator::connect(self).await?) } else { None };
        Ok(Engine::new(self.state(plans, coordinator.as_ref().map(|it| it.shape()))?, coordinator))
    }

    /// The DataFusion state that plans `plans` and runs them in this process.
    pub fn state_for<'a>(&self, plans: impl IntoIterator<Item = &'a LogicalPlan>) -> Result<SessionState> {
        self.state(plans, None)
    }

    fn state<'a>(
        &self,
        plans: impl IntoIterator<Item = &'a LogicalPlan>,
        cluster: Option<ClusterShape>,
    ) -> Result<SessionState> {
        let HiveSession { shared, host, .. } = &self.session;
        let added = self.session.choices().resources.files();
        let scripts = ScriptHost { added, access: shared.access.clone(), files: self.files() };
        // Scans on a cluster tell nothing until they end.
        let progress = if cluster.is_some() { Arc::default() } else { shared.progress.clone() };
        let planner =
            HivePlanner::new(host.state_ref().read().query_planner().clone(), scripts, self.settings.clone(), progress);
        statement_state(host, &self.settings, planner, plans.into_iter().any(has_shuffle), &self.java, cluster)
    }
}
