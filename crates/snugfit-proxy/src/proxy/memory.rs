//! What the proxy remembers for each tenant: in the process, and in the store if there is one.

use std::time::SystemTime;

use quick_cache::sync::Cache;
use snugfit::{Lesson, Lessons};
use snugfit_store::{Address, Kind};

use crate::HttpSummarizer;
use crate::keeper::Keeper;

/// The tenants whose summaries are held in the process. The others' come from the store, or are asked for again.
const SUMMARIZED_TENANTS: usize = 64;

pub(super) struct Memory {
    pub keeper: Option<Keeper>,
    pub summarizer: Option<HttpSummarizer>,
    summarizers: Cache<String, HttpSummarizer>,
    lessons: Lessons,
}

impl Memory {
    pub fn new() -> Self {
        let summarizers = Cache::new(SUMMARIZED_TENANTS);
        Self { keeper: None, summarizer: None, summarizers, lessons: Lessons::default() }
    }

    pub fn summarizer(&self, tenant: &str) -> Option<HttpSummarizer> {
        let shared = self.summarizer.as_ref()?;
        self.summarizers.get_or_insert_with(tenant, || shared.for_tenant(tenant, self.keeper.clone())).ok()
    }

    /// The store's lesson wins, so that replicas agree. A copy keeps the cuts the same while it is down.
    pub async fn lesson(&self, tenant: &str, key: &str) -> Option<Lesson> {
        let stored = self.stored_lesson(tenant, key).await;
        let now = SystemTime::now();
        let own = self.lessons.get(key, now);
        if let Some(stored) = stored.filter(|stored| Some(stored) != own.as_ref()) {
            self.lessons.put(key, stored.clone(), now);
            return Some(stored);
        }
        own
    }

    async fn stored_lesson(&self, tenant: &str, key: &str) -> Option<Lesson> {
        let keeper = self.keeper.as_ref()?;
        let (tenant, key) = (tenant.to_owned(), key.to_owned());
        let json =
            keeper.run(move |store| store.get(Address { tenant: &tenant, kind: Kind::Limit, key: &key }));
        serde_json::from_slice(&json.await??).ok()
    }

    /// Keeps a lesson in the process at once. The future puts it in the store.
    pub fn learn(&self, tenant: &str, key: &str, lesson: Lesson) -> impl Future<Output = ()> + use<> {
        let now = SystemTime::now();
        self.lessons.put(key, lesson, now);
        let merged = self.lessons.get(key, now).and_then(|merged| serde_json::to_vec(&merged).ok());
        let shared = self.keeper.clone().zip(merged);
        let (tenant, key) = (tenant.to_owned(), key.to_owned());
        async move {
            let Some((keeper, json)) = shared else { return };
            keeper
                .run(move |store| {
                    store.put(
                        Address { tenant: &tenant, kind: Kind::Limit, key: &key },
                        &json,
                        Lesson::LIFETIME,
                    )
                })
                .await;
        }
    }
}
