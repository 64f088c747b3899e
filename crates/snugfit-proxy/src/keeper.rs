//! A store as async code may use it: off the runtime's threads, and never for long.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use snugfit_store::{Store, StoreError};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

/// After a failure the store is left alone for this long, so that an outage delays few calls.
const REST: Duration = Duration::from_secs(2);
/// A failure is told this often, and counts against health for as long: on a full disk, reads
/// that succeed come between the writes that fail.
const NOTICE: Duration = Duration::from_secs(60);
/// A store that hangs keeps this many threads, and leaves the rest for fitting.
const MOST_AT_ONCE: usize = 64;

/// Clones share the store, and what is known of its health.
#[derive(Clone)]
pub(crate) struct Keeper {
    pub store: Arc<dyn Store>,
    deadline: Duration,
    rest: Duration,
    turns: Arc<Semaphore>,
    health: Arc<Mutex<Health>>,
    warn: Arc<dyn Fn(&str) + Send + Sync>,
}

#[derive(Default)]
struct Health {
    failed: Option<Instant>,
    told: Option<Instant>,
}

fn is_within(time: Option<Instant>, span: Duration) -> bool {
    time.is_some_and(|time| time.elapsed() < span)
}

impl Keeper {
    pub fn new(
        store: Arc<dyn Store>,
        deadline: Duration,
        warn: impl Fn(&str) + Send + Sync + 'static,
    ) -> Self {
        let turns = Arc::new(Semaphore::new(MOST_AT_ONCE));
        Self { store, deadline, rest: REST, turns, health: Arc::default(), warn: Arc::new(warn) }
    }

    /// For work that has no way round the store. It is tried even after a failure, for at least `deadline`.
    pub fn insistent(&self, deadline: Duration) -> Self {
        Self { deadline: self.deadline.max(deadline), rest: Duration::ZERO, ..self.clone() }
    }

    /// Whether the store has failed lately.
    pub fn is_down(&self) -> bool {
        is_within(self.health().failed, NOTICE)
    }

    /// Leave to use the store, to be held until the work ends. `None` if the store seems to be down.
    pub async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        if is_within(self.health().failed, self.rest) {
            return None;
        }
        let turn = timeout(self.deadline, self.turns.clone().acquire_owned()).await;
        turn.inspect_err(|_| self.fail(&self.lateness())).ok()?.ok()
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
        match timeout(self.deadline, work).await {
            Ok(Ok(Ok(value))) => return Some(value),
            // One call asked too much of a store that works, and the others should go on using it.
            Ok(Ok(Err(crowded @ StoreError::Crowded))) => self.tell(&crowded.to_string()),
            Ok(Ok(Err(error))) => self.fail(&error.to_string()),
            Ok(Err(panic)) => self.fail(&panic.to_string()),
            Err(_) => self.fail(&self.lateness()),
        }
        None
    }

    fn lateness(&self) -> String {
        format!("the store did not answer within {:?}; raise store_timeout if it is only slow", self.deadline)
    }

    fn fail(&self, why: &str) {
        self.health().failed = Some(Instant::now());
        self.tell(why);
    }

    fn tell(&self, why: &str) {
        let mut health = self.health();
        if !is_within(health.told, NOTICE) {
            health.told = Some(Instant::now());
            drop(health);
            (self.warn)(why);
        }
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_call_that_crowds_the_store_does_not_keep_others_from_it() {
        let (warn, warnings) = std::sync::mpsc::channel();
        let store = Arc::new(StoreError::Crowded);
        let keeper =
            Keeper::new(store, Duration::from_secs(60), move |why| warn.send(why.to_owned()).unwrap());
        assert_eq!(keeper.run(|_| Err::<(), _>(StoreError::Crowded)).await, None);
        assert_eq!((keeper.run(|_| Ok(7)).await, keeper.is_down()), (Some(7), false));
        assert_eq!(warnings.try_iter().collect::<Vec<_>>(), [StoreError::Crowded.to_string()]);
    }
}
