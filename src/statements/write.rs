//! Writes queries' rows to their targets, and commits all of them or none.

use std::sync::Arc;

use datafusion::common::Result as PlanResult;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use hive_catalog::write::{directory_write, stage, table_write};
use hive_catalog::{Manifest, StagedFile, StagedWrite, StorageDescriptor, WriteMode, WriteTarget};
use hive_dialect::resolver::ResolvedQuery;

use super::compact;
use super::files::LastStage;
use crate::engine::Engine;
use crate::optimizer::with_second_try;
use crate::physical::Spool;
use crate::session::StatementContext;
use crate::{Output, Result};

type Plan = Arc<dyn ExecutionPlan>;

/// All that one statement writes.
#[derive(Debug, Default)]
pub(crate) struct Writes {
    /// What the targets' shared scans read.
    pub source: Option<LogicalPlan>,
    pub targets: Vec<Write>,
}

#[derive(Debug)]
pub(crate) struct Write {
    /// The stored columns, then all the partition keys.
    pub rows: LogicalPlan,
    pub target: WriteTarget,
    pub last_stage: LastStage,
    /// The format of a directory, which has no table to say it.
    pub storage: Option<StorageDescriptor>,
    /// Whether the target is a directory of this machine.
    pub is_local: bool,
}

impl Write {
    pub fn new(rows: LogicalPlan, target: WriteTarget) -> Self {
        Self { rows, target, last_stage: LastStage::Map, storage: None, is_local: false }
    }

    pub fn of_query(query: ResolvedQuery, target: WriteTarget) -> Self {
        Self { last_stage: LastStage::of(&query), ..Self::new(query.plan, target) }
    }

    /// The plan that writes the rows as `staged` says.
    pub async fn plan(&self, cx: &StatementContext, engine: &Engine, staged: &StagedWrite) -> PlanResult<Plan> {
        let (rows, files) =
            self.last_stage.files(engine.state.create_physical_plan(&self.rows).await?, &cx.settings)?;
        match &self.storage {
            Some(storage) => directory_write(&cx.files(), staged, storage.clone(), rows, files),
            None => table_write(&cx.files(), staged, rows, files),
        }
    }

    pub fn place(&self, engine: &Engine, writers: Plan) -> PlanResult<Plan> {
        if self.is_local { engine.place_local_write(writers) } else { engine.place(writers) }
    }

    async fn stage(&self, cx: &StatementContext, engine: &Engine, staged: &StagedWrite) -> PlanResult<Vec<StagedFile>> {
        stage(self.plan(cx, engine, staged).await?, &engine.state, &|writers| self.place(engine, writers)).await
    }
}

impl Writes {
    pub fn one(write: Write) -> Self {
        Self { source: None, targets: vec![write] }
    }

    pub async fn run(self, cx: &StatementContext) -> Result<Output> {
        if self.targets.is_empty() {
            return Ok(Output::none());
        }
        let engine = cx.engine(self.queries()).await?;
        self.run_on(cx, engine).await
    }

    pub async fn run_on(self, cx: &StatementContext, mut engine: Engine) -> Result<Output> {
        // Before planning, which lists the files to read: a table that is also written must be locked by then.
        let staged = cx.warehouse.prepare_writes(self.targets.iter().map(|write| write.target.clone()).collect())?;
        if let Some(write_id) = staged.iter().find_map(|write| write.write_id) {
            cx.call.write_id.get_or_init(|| write_id.id);
        }
        if let Some(source) = &self.source {
            let fill = || async {
                let spool = engine.spool(source).await?;
                engine.fill(&spool).await.map(|()| spool)
            };
            let spool = with_second_try(&engine.state, fill).await?;
            engine.state.config_mut().set_extension(spool);
        }
        let mut manifests = Vec::new();
        for (write, staged) in self.targets.iter().zip(staged) {
            // The files of a failed try are in no manifest, and so are dropped.
            let files = with_second_try(&engine.state, || write.stage(cx, &engine, &staged)).await?;
            manifests.push(Manifest { write: staged, files });
        }
        // An updated row is both deleted and inserted.
        let rows_written = rows_in(&manifests, true).max(rows_in(&manifests, false));
        let written = compact::candidates(cx, &manifests);
        cx.warehouse.commit(manifests)?;
        compact::run_due(cx, written).await;
        Ok(Output { rows_written: Some(rows_written), ..Output::none() })
    }

    /// The engine in which to plan the targets, and the source that must run before them.
    pub async fn plan_source(&self, cx: &StatementContext) -> Result<(Engine, Option<Arc<Spool>>)> {
        let mut engine = cx.engine(self.queries()).await?;
        let Some(source) = &self.source else { return Ok((engine, None)) };
        let spool = engine.spool(source).await?;
        engine.state.config_mut().set_extension(spool.clone());
        Ok((engine, Some(spool)))
    }

    fn queries(&self) -> Vec<&LogicalPlan> {
        self.source.iter().chain(self.targets.iter().map(|write| &write.rows)).collect()
    }
}

fn rows_in(manifests: &[Manifest], deletes: bool) -> u64 {
    let chosen = manifests.iter().filter(|manifest| (manifest.write.target.mode == WriteMode::Delete) == deletes);
    chosen.flat_map(|manifest| &manifest.files).filter_map(|file| file.rows).sum()
}
