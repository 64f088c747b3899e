//! Accepted summaries in a store, so that other processes need not ask for them again.

use snugfit_store::{Address, DEFAULT_LIFETIME, Kind, Store, StoreError};

use crate::keeper::Keeper;

/// One tenant's summaries. A store that fails costs a repeated call, and never the fit.
#[derive(Clone)]
pub(super) struct Shelf {
    pub keeper: Keeper,
    pub tenant: String,
}

impl Shelf {
    pub async fn get(&self, key: &str) -> Option<String> {
        let found = self.at(key, |store, address| {
            // A store that can only be read still has its summaries.
            let _ = store.touch(address, DEFAULT_LIFETIME);
            store.get(address)
        });
        String::from_utf8(found.await??).ok()
    }

    pub async fn put(&self, key: &str, summary: String) {
        self.at(key, move |store, address| store.put(address, summary.as_bytes(), DEFAULT_LIFETIME)).await;
    }

    async fn at<T: Send + 'static>(
        &self,
        key: &str,
        action: impl FnOnce(&dyn Store, Address<'_>) -> Result<T, StoreError> + Send + 'static,
    ) -> Option<T> {
        let (tenant, key) = (self.tenant.clone(), key.to_owned());
        self.keeper
            .run(move |store| action(store, Address { tenant: &tenant, kind: Kind::Summary, key: &key }))
            .await
    }
}
