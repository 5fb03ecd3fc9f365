//! Waits for many remote operations at once.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::Location;

const THREADS_PER_CALL: usize = 32;

/// Calls nest, so the threads of all are counted together.
static THREADS: Semaphore = Semaphore::const_new(128);

/// Maps `items` in order. Unless every `place` is local, many are worked on at once.
///
/// After a failure no more are begun, and those that are under way are waited for.
pub fn concurrently<'a, T: Sync, R: Send, E: Send>(
    items: &'a [T],
    place: impl Fn(&'a T) -> &'a Location,
    work: impl Fn(&'a T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    if items.iter().all(|item| place(item).is_local()) {
        return items.iter().map(work).collect();
    }
    let outcomes: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    share_out(items.len(), &|index| outcomes[index].lock().insert(work(&items[index])).is_ok());
    outcomes.into_iter().filter_map(Mutex::into_inner).collect()
}

fn share_out(count: usize, succeeds: &(dyn Fn(usize) -> bool + Sync)) {
    let next = &AtomicUsize::new(0);
    let take_turns = move || {
        while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < count) {
            if !succeeds(index) {
                next.store(count, Ordering::Relaxed);
            }
        }
    };
    std::thread::scope(|scope| {
        for permit in (1..count.min(THREADS_PER_CALL)).map_while(|_| THREADS.try_acquire().ok()) {
            // The caller does what a thread that cannot start would have done.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                take_turns();
                drop(permit);
            });
        }
        take_turns();
    });
}
