//! Writes queries' rows to their targets, and commits all of them or none.

use std::sync::Arc;

use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::collect;
use hive_catalog::write::{decode_manifest, directory_write, table_write};
use hive_catalog::{Manifest, StagedFile, StagedWrite, StorageDescriptor, WriteMode, WriteTarget};
use hive_dialect::resolver::ResolvedQuery;

use super::compact;
use super::files::LastStage;
use crate::optimizer::with_second_try;
use crate::physical::Spool;
use crate::session::StatementContext;
use crate::{Output, Result};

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
}

impl Write {
    pub fn new(rows: LogicalPlan, target: WriteTarget) -> Self {
        Self { rows, target, last_stage: LastStage::Map, storage: None }
    }

    pub fn of_query(query: ResolvedQuery, target: WriteTarget) -> Self {
        Self { last_stage: LastStage::of(&query), ..Self::new(query.plan, target) }
    }

    async fn stage(
        &self,
        cx: &StatementContext,
        state: &SessionState,
        staged: &StagedWrite,
    ) -> datafusion::common::Result<Vec<StagedFile>> {
        let (rows, files) = self.last_stage.files(state.create_physical_plan(&self.rows).await?, &cx.settings)?;
        let writers = match &self.storage {
            Some(storage) => directory_write(&cx.files(), staged, storage.clone(), rows, files)?,
            None => table_write(&cx.files(), staged, rows, files)?,
        };
        decode_manifest(&collect(writers, state.task_ctx()).await?)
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
        // Before planning, which lists the files to read: a table that is also written must be locked by then.
        let staged = cx.warehouse.prepare_writes(self.targets.iter().map(|write| write.target.clone()).collect())?;
        if let Some(write_id) = staged.iter().find_map(|write| write.write_id) {
            cx.call.write_id.get_or_init(|| write_id.id);
        }
        let mut state = self.state(cx)?;
        if let Some(source) = &self.source {
            let fill = || async {
                let spool = Spool::new(state.create_physical_plan(source).await?);
                spool.fill(&state.task_ctx()).await.map(|()| Arc::new(spool))
            };
            let spool = with_second_try(&state, fill).await?;
            state.config_mut().set_extension(spool);
        }
        let mut manifests = Vec::new();
        for (write, staged) in self.targets.iter().zip(staged) {
            // The files of a failed try are in no manifest, and so are dropped.
            let files = with_second_try(&state, || write.stage(cx, &state, &staged)).await?;
            manifests.push(Manifest { write: staged, files });
        }
        // An updated row is both deleted and inserted.
        let rows_written = rows_in(&manifests, true).max(rows_in(&manifests, false));
        let written = compact::candidates(cx, &manifests);
        cx.warehouse.commit(manifests)?;
        compact::run_due(cx, written).await;
        Ok(Output { rows_written: Some(rows_written), ..Output::none() })
    }

    /// The state in which to plan the targets, and the source that must run before them.
    pub async fn plan_source(&self, cx: &StatementContext) -> Result<(SessionState, Option<Arc<Spool>>)> {
        let mut state = self.state(cx)?;
        let Some(source) = &self.source else { return Ok((state, None)) };
        let spool = Arc::new(Spool::new(state.create_physical_plan(source).await?));
        state.config_mut().set_extension(spool.clone());
        Ok((state, Some(spool)))
    }

    fn state(&self, cx: &StatementContext) -> Result<SessionState> {
        cx.state_for(self.source.iter().chain(self.targets.iter().map(|write| &write.rows)))
    }
}

fn rows_in(manifests: &[Manifest], deletes: bool) -> u64 {
    let chosen = manifests.iter().filter(|manifest| (manifest.write.target.mode == WriteMode::Delete) == deletes);
    chosen.flat_map(|manifest| &manifest.files).filter_map(|file| file.rows).sum()
}
