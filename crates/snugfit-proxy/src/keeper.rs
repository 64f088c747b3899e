//! A store as async code may use it: off the runtime's threads, and never for long.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use snugfit_store::{Store, StoreError};
use tokio::task::{JoinHandle, spawn_blocking};

/// After a failure the store is left alone for this long, so that an outage delays few calls.
const REST: Duration = Duration::from_secs(2);

/// Clones share the store, and what is known of its health.
#[derive(Clone)]
pub(crate) struct Keeper {
    pub store: Arc<dyn Store>,
    pub deadline: Duration,
    failed_at: Arc<Mutex<Option<Instant>>>,
}

impl Keeper {
    pub fn new(store: Arc<dyn Store>, deadline: Duration) -> Self {
        Self { store, deadline, failed_at: Arc::default() }
    }

    /// Whether the store's latest use failed.
    pub fn is_down(&self) -> bool {
        self.failed_at().is_some()
    }

    pub fn is_resting(&self) -> bool {
        self.failed_at().is_some_and(|at| at.elapsed() < REST)
    }

    /// `None` if the store fails or is late.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Option<T> {
        if self.is_resting() {
            return None;
        }
        let store = self.store.clone();
        self.wait(spawn_blocking(move || work(&*store))).await
    }

    /// Waits for work on the store that has begun. Late work still runs to its end.
    pub async fn wait<T>(&self, work: JoinHandle<Result<T, StoreError>>) -> Option<T> {
        let value = match tokio::time::timeout(self.deadline, work).await {
            Ok(Ok(Ok(value))) => Some(value),
            _ => None,
        };
        *self.failed_at.lock().unwrap_or_else(PoisonError::into_inner) = value.is_none().then(Instant::now);
        value
    }

    fn failed_at(&self) -> Option<Instant> {
        *self.failed_at.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
