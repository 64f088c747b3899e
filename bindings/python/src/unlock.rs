//! Runs work without the interpreter lock, and keeps a fork from landing in the middle of it.
//!
//! A child has only the thread that forked, so a lock that another thread held stays held for good.
//! Work that keeps the interpreter lock cannot be under way then, since forking needs that lock.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use pyo3::prelude::*;

/// Each piece of unlocked work holds a clone.
static WORKING: LazyLock<Arc<()>> = LazyLock::new(Arc::default);
static FORKING: AtomicUsize = AtomicUsize::new(0);

pub fn unlocked<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    if FORKING.load(SeqCst) > 0 {
        return work();
    }
    let working = Arc::clone(&WORKING);
    py.detach(|| {
        let _working = working;
        work()
    })
}

/// For work on few `bytes`, winning the lock back from another thread could take far longer.
pub fn unlocked_if_large<T: Send>(py: Python<'_>, bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    const LEAST_BYTES: usize = 32 << 10;
    if bytes < LEAST_BYTES { work() } else { unlocked(py, work) }
}

/// Waits for unlocked work to end, and lets no more start.
#[pyfunction]
pub fn before_fork() {
    FORKING.fetch_add(1, SeqCst);
    while Arc::strong_count(&WORKING) > 1 {
        std::thread::sleep(Duration::from_micros(100));
    }
}

#[pyfunction]
pub fn after_fork() {
    // A fork may have begun before the hooks were registered.
    let _ = FORKING.try_update(SeqCst, SeqCst, |forks| forks.checked_sub(1));
}
