//! The files of each partition and bucket, which all the threads of a write share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::RecordBatch;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryReservation};
use hive_serde::format::FileFormat;
use parking_lot::{Condvar, Mutex};

use super::file::OpenFile;
use super::job::{Job, MAX_FILES, MAX_PARTITIONS};
use super::statistics::Gathered;
use crate::{Result, StagedFile};

const MOST_OPEN_OUTLETS: usize = 100;
/// Open files may buffer this much between them, and at most a quarter of the memory limit.
const MOST_BUFFERED_BYTES: usize = 512 << 20;
/// What a writer buffers shrinks by about this factor when it is compressed.
const COMPRESSION: u64 = 2;

/// The values of the partition keys, and the file's number if the data or the input decides it.
pub(super) type Address = (Vec<Option<String>>, Option<u32>);

/// One thread at a time writes to an outlet, until it has had enough data for more files.
pub(super) struct Outlet {
    /// Counts from zero, in order of first use.
    pub id: usize,
    /// Whether rows are written as they come, and not after a sort.
    pub is_direct: bool,
    address: Address,
    format: Arc<dyn FileFormat>,
    state: Mutex<State>,
    turn_ended: Condvar,
}

struct Turn<'a>(&'a Outlet);

impl Outlet {
    /// Blocks, for as long as another thread takes to write a batch. A task that waited instead would be woken on that
    /// thread, and the two would share one core.
    fn take_turn(&self) -> Turn<'_> {
        let mut state = self.state.lock();
        self.turn_ended.wait_while(&mut state, |state| state.turns_taken > state.extra_turns);
        state.turns_taken += 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.state.lock().turns_taken -= 1;
        self.0.turn_ended.notify_all();
    }
}

#[derive(Default)]
struct State {
    /// Open files that no thread is writing to.
    idle: Vec<OpenFile>,
    created: u32,
    turns_taken: u64,
    extra_turns: u64,
    bytes: u64,
}

#[derive(Default)]
struct Registry {
    outlets: Vec<Arc<Outlet>>,
    ids: HashMap<Address, usize>,
    partitions: HashSet<Vec<Option<String>>>,
}

pub(super) struct Outlets {
    pub job: Arc<Job>,
    registry: Mutex<Registry>,
    finished: Mutex<Vec<StagedFile>>,
    statistics: Mutex<Gathered>,
    created: AtomicUsize,
    buffered: MemoryReservation,
    budget: usize,
}

impl Outlets {
    pub fn new(job: Arc<Job>, context: &TaskContext) -> Self {
        let budget = match context.memory_pool().memory_limit() {
            MemoryLimit::Finite(limit) => MOST_BUFFERED_BYTES.min(limit / 4),
            _ => MOST_BUFFERED_BYTES,
        };
        let buffered = MemoryConsumer::new(format!("writing {}", job.target)).register(context.memory_pool());
        Self {
            job,
            registry: Mutex::default(),
            finished: Mutex::default(),
            statistics: Mutex::default(),
            created: AtomicUsize::new(0),
            buffered,
            budget,
        }
    }

    pub fn at(&self, address: Address) -> Result<Arc<Outlet>> {
        let mut registry = self.registry.lock();
        if let Some(&id) = registry.ids.get(&address) {
            return Ok(Arc::clone(&registry.outlets[id]));
        }
        registry.partitions.insert(address.0.clone());
        if self.job.makes_partitions() && registry.partitions.len() > self.job.limits.partitions {
            return Err(self.job.too_many(self.job.limits.partitions, "dynamic partitions", MAX_PARTITIONS));
        }
        let id = registry.outlets.len();
        let outlet = Arc::new(Outlet {
            id,
            is_direct: id < MOST_OPEN_OUTLETS && self.job.sorted_by().is_empty(),
            format: self.job.format_for(&address.0)?,
            address: address.clone(),
            state: Mutex::default(),
            turn_ended: Condvar::new(),
        });
        registry.ids.insert(address, id);
        registry.outlets.push(Arc::clone(&outlet));
        Ok(outlet)
    }

    pub fn by_id(&self, id: usize) -> Arc<Outlet> {
        Arc::clone(&self.registry.lock().outlets[id])
    }

    /// Writing no rows still makes a file.
    pub fn write(&self, outlet: &Outlet, payload: &RecordBatch) -> Result<()> {
        let turn = outlet.take_turn();
        let mut file = self.take_file(outlet)?;
        let size = |file: &OpenFile| file.written() + file.buffered() as u64 / COMPRESSION;
        let before = size(&file);
        self.accounted(&mut file, |file| file.write(&self.job, payload))?;

        let (limits, mut state) = (&self.job.limits, outlet.state.lock());
        let is_sized = outlet.address.1.is_none() && self.job.has_number_for(state.created);
        state.bytes = (state.bytes + size(&file)).saturating_sub(before);
        if is_sized && state.bytes / (state.extra_turns + 2) >= limits.average_bytes {
            state.extra_turns += 1;
        }
        if is_sized && file.written() >= limits.file_bytes {
            drop(state);
            return self.finish(outlet, file);
        }
        state.idle.push(file);
        drop(state);
        drop(turn);
        self.relieve_memory()
    }

    /// Finishes the files of an outlet that no thread is writing to.
    pub fn close(&self, outlet: &Outlet) -> Result<()> {
        let files = std::mem::take(&mut outlet.state.lock().idle);
        files.into_iter().try_for_each(|file| self.finish(outlet, file))?;
        match &outlet.address {
            (partition, None) => self.statistics.lock().close(&self.job, partition),
            _ => Ok(()),
        }
    }

    pub fn direct(&self) -> Vec<Arc<Outlet>> {
        self.registry.lock().outlets.iter().take_while(|outlet| outlet.is_direct).cloned().collect()
    }

    pub fn take_finished(&self) -> Result<Vec<StagedFile>> {
        let mut files = std::mem::take(&mut *self.finished.lock());
        files.sort_by(|a, b| (&a.partition, &a.name).cmp(&(&b.partition, &b.name)));
        files.iter_mut().try_for_each(|file| self.statistics.lock().give_to(&self.job, file))?;
        Ok(files)
    }

    fn take_file(&self, outlet: &Outlet) -> Result<OpenFile> {
        let mut state = outlet.state.lock();
        if let Some(file) = state.idle.pop() {
            return Ok(file);
        }
        if self.created.fetch_add(1, Ordering::Relaxed) >= self.job.limits.files {
            return Err(self.job.too_many(self.job.limits.files, "files", MAX_FILES));
        }
        let number = outlet.address.1.unwrap_or_else(|| self.job.file_number(state.created));
        state.created += 1;
        let file = OpenFile::create(&self.job, outlet.format.as_ref(), number)?;
        self.buffered.grow(file.buffered());
        Ok(file)
    }

    fn finish(&self, outlet: &Outlet, mut file: OpenFile) -> Result<()> {
        self.buffered.shrink(file.buffered());
        if let Some(profile) = file.profile.take() {
            self.statistics.lock().add(&self.job, &outlet.address.0, profile)?;
        }
        let staged = file.finish(&self.job, outlet.address.0.clone())?;
        self.finished.lock().push(staged);
        Ok(())
    }

    fn accounted(&self, file: &mut OpenFile, change: impl FnOnce(&mut OpenFile) -> Result<()>) -> Result<()> {
        let before = file.buffered();
        let outcome = change(file);
        self.buffered.grow(file.buffered());
        self.buffered.shrink(before);
        outcome
    }

    /// Over the budget, the file that buffers most ends its stripe or row group early.
    fn relieve_memory(&self) -> Result<()> {
        if self.buffered.size() <= self.budget {
            return Ok(());
        }
        let most_buffered = |outlet: &Arc<Outlet>| outlet.state.lock().idle.iter().map(OpenFile::buffered).max();
        let Some(outlet) = self.direct().into_iter().max_by_key(most_buffered) else { return Ok(()) };
        let mut state = outlet.state.lock();
        let fullest = state.idle.iter_mut().max_by_key(|file| file.buffered());
        fullest.map_or(Ok(()), |file| self.accounted(file, |file| file.flush(&self.job)))
    }
}
