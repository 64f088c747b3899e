//! The windows that servers give their models, remembered for a short while.

use std::sync::Arc;
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;
use tokio::sync::Mutex;

use super::probe::Found;

/// A server may be restarted with another window.
const LIFETIME: Duration = Duration::from_secs(60);
/// A server that is starting, or is loading the model, will soon know.
const SOON: Duration = Duration::from_secs(2);
const ENTRIES: usize = 4096;

/// By a digest of upstream, credential and model, so that one caller's bad key hides no window from another.
pub(super) struct Windows(Cache<String, Arc<Mutex<Entry>>>);

#[derive(Default)]
struct Entry {
    window: Option<u64>,
    good_until: Option<Instant>,
}

impl Windows {
    pub fn new() -> Self {
        Self(Cache::new(ENTRIES))
    }

    /// Calls that arrive while one is asking wait for its answer.
    pub async fn get<F: Future<Output = Found>>(&self, key: &str, ask: impl FnOnce() -> F) -> Option<u64> {
        let Ok(entry) = self.0.get_or_insert_with(key, || Ok::<_, std::convert::Infallible>(Arc::default()));
        let mut entry = entry.lock().await;
        if entry.good_until.is_none_or(|until| until <= Instant::now()) {
            // A busy server that misses one probe has not changed its window, and cuts should not move.
            let (window, lifetime) = match ask().await {
                Found::Window(window) => (Some(window), LIFETIME),
                Found::NotYet => (entry.window, SOON),
                Found::Late => (entry.window, LIFETIME),
                Found::Nothing => (None, LIFETIME),
            };
            *entry = Entry { window, good_until: Some(Instant::now() + lifetime) };
        }
        entry.window
    }

    /// Has the next call ask again. An entry that is locked is being asked for already.
    pub fn doubt(&self, key: &str) {
        if let Some(entry) = self.0.get(key)
            && let Ok(mut entry) = entry.try_lock()
            && entry.window.is_some()
        {
            entry.good_until = None;
        }
    }
}
