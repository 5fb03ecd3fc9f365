//! Gives each batch that an exchange spills a file of its own.
//!
//! DataFusion 55 lets two inputs of an exchange spill to two open files. The reader then waits at the end of the first
//! for a batch that is in the second, the inputs wait for the reader, and the query never ends. A file that is finished
//! with its first batch is never waited for. There can be many such files, so ours keep no descriptor open.

use std::fs::File;
use std::io::{self, Write};
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::common::config::ConfigNonZeroUsize;
use datafusion::config::ConfigOptions;
use datafusion::execution::disk_manager::{DiskManager, DiskManagerBuilder};
use datafusion::execution::{SpillFile, SpillWriter, TempFileFactory};
use futures::{Stream, stream};
use tempfile::{NamedTempFile, TempPath};

use super::PlanResult;

/// What an exchange calls its files.
const EXCHANGE: &str = "SpillPool";

/// Gives the disk manager to use in place of `disks`, which still makes all other files.
pub(super) fn install(config: &mut ConfigOptions, disks: &Arc<DiskManager>) -> PlanResult<DiskManagerBuilder> {
    config.execution.max_spill_file_size_bytes = ConfigNonZeroUsize::try_new(1)?;
    let mut builder = DiskManager::builder().with_temp_file_factory(Arc::new(Files(Arc::clone(disks))));
    builder.set_max_spill_merge_fan_in(disks.max_spill_merge_fan_in());
    Ok(builder)
}

struct Files(Arc<DiskManager>);

impl TempFileFactory for Files {
    fn create_temp_file(&self, description: &str) -> PlanResult<Arc<dyn SpillFile>> {
        if description != EXCHANGE || !self.0.tmp_files_enabled() {
            return self.0.create_tmp_file(description);
        }
        let folder = self.0.temp_dir_paths().pop().unwrap_or_else(std::env::temp_dir);
        Ok(Arc::new(BatchFile(NamedTempFile::new_in(folder)?.into_temp_path())))
    }
}

struct BatchFile(TempPath);

impl SpillFile for BatchFile {
    fn size(&self) -> Option<u64> {
        self.0.metadata().ok().map(|metadata| metadata.len())
    }

    fn read_stream(&self) -> PlanResult<Pin<Box<dyn Stream<Item = PlanResult<Bytes>> + Send>>> {
        let path = self.0.to_path_buf();
        Ok(Box::pin(stream::once(async { Ok(tokio::fs::read(path).await?.into()) })))
    }

    fn open_writer(&self) -> PlanResult<Box<dyn SpillWriter>> {
        Ok(Box::new(BatchWriter(File::options().append(true).open(&self.0)?)))
    }
}

struct BatchWriter(File);

impl Write for BatchWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl SpillWriter for BatchWriter {
    fn finish(&mut self) -> PlanResult<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use arrow::array::{Int32Array, RecordBatch};
    use datafusion::execution::runtime_env::RuntimeEnvBuilder;
    use datafusion::physical_plan::SpillManager;
    use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, SpillMetrics};
    use datafusion::physical_plan::spill::spill_pool::mpsc_channel;
    use futures::TryStreamExt;

    use super::*;

    #[tokio::test]
    async fn every_batch_can_be_read_while_its_writers_live() {
        let mut config = ConfigOptions::new();
        let disks = install(&mut config, &Arc::new(DiskManager::builder().build().unwrap())).unwrap();
        let runtime = RuntimeEnvBuilder::new().with_disk_manager_builder(disks).build_arc().unwrap();
        let batch = RecordBatch::try_from_iter([("n", Arc::new(Int32Array::from(vec![7])) as _)]).unwrap();
        let spills = SpillManager::new(runtime, SpillMetrics::new(&ExecutionPlanMetricsSet::new(), 0), batch.schema());
        let (writer, mut reader) = mpsc_channel(config.execution.max_spill_file_size_bytes.get(), Arc::new(spills));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..500).for_each(|_| writer.push_batch(&batch).unwrap()));
            }
        });
        for _ in 0..2000 {
            let read = tokio::time::timeout(Duration::from_secs(60), reader.try_next()).await.expect("a deadlock");
            assert_eq!(read.unwrap().as_ref(), Some(&batch));
        }
    }
}
