//! A store as async code may use it: off the runtime's threads, and never for long.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use snugfit_store::{Store, StoreError};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinHandle, spawn_blocking};

/// After a failure the store is left alone for this long, so that an outage delays few calls.
const REST: Duration = Duration::from_secs(2);
/// A store that hangs keeps this many threads, and leaves the rest for fitting.
const MOST_AT_ONCE: usize = 64;

/// Clones share the store, and what is known of its health.
#[derive(Clone)]
pub(crate) struct Keeper {
    pub store: Arc<dyn Store>,
    pub deadline: Duration,
    turns: Arc<Semaphore>,
    failed_at: Arc<Mutex<Option<Instant>>>,
}

impl Keeper {
    pub fn new(store: Arc<dyn Store>, deadline: Duration) -> Self {
        Self { store, deadline, turns: Arc::new(Semaphore::new(MOST_AT_ONCE)), failed_at: Arc::default() }
    }

    /// Whether the store's latest use failed.
    pub fn is_down(&self) -> bool {
        self.failed_at().is_some()
    }

    fn is_resting(&self) -> bool {
        self.failed_at().is_some_and(|at| at.elapsed() < REST)
    }

    /// Leave to use the store, to be held until the work ends. `None` if the store seems to be down.
    pub async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        if self.is_resting() {
            return None;
        }
        let turn = tokio::time::timeout(self.deadline, self.turns.clone().acquire_owned()).await;
        turn.inspect_err(|_| self.set_failed_at(Some(Instant::now()))).ok()?.ok()
    }

    /// `None` if the store fails or is late.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Option<T> {
        let (store, turn) = (self.store.clone(), self.turn().await?);
        self.wait(spawn_blocking(move || {
            let _turn = turn;
            work(&*store)
        }))
        .await
    }

    /// Waits for work on the store that has begun. Late work still runs to its end.
    pub async fn wait<T>(&self, work: JoinHandle<Result<T, StoreError>>) -> Option<T> {
        let value = match tokio::time::timeout(self.deadline, work).await {
            Ok(Ok(Ok(value))) => Some(value),
            _ => None,
        };
        self.set_failed_at(value.is_none().then(Instant::now));
        value
    }

    fn set_failed_at(&self, time: Option<Instant>) {
        *self.failed_at.lock().unwrap_or_else(PoisonError::into_inner) = time;
    }

    fn failed_at(&self) -> Option<Instant> {
        *self.failed_at.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
