//! A store as a user names it: by a file's path or a server's URL.

use std::path::Path;
use std::time::Duration;

use crate::{Address, SqliteStore, Store, StoreError};

/// The store that a path or a URL names.
#[non_exhaustive]
pub enum NamedStore {
    /// An SQLite file.
    File(SqliteStore),
    /// A Redis or Valkey server.
    #[cfg(feature = "redis")]
    Redis(Box<crate::RedisStore>),
}

impl NamedStore {
    /// The store with this name. Nothing is opened yet.
    pub fn new(name: &Path) -> Result<Self, StoreError> {
        if !Self::is_url(name) {
            return Ok(Self::File(SqliteStore::at(name)));
        }
        #[cfg(feature = "redis")]
        return Ok(Self::Redis(Box::new(crate::RedisStore::at(&name.to_string_lossy())?)));
        #[cfg(not(feature = "redis"))]
        Err(StoreError::Unavailable {
            place: "at that URL".into(),
            why: "this build has no support for Redis; name a file".into(),
        })
    }

    /// Whether a name is a URL. One with a misspelt scheme is too, so that no file is named after a password.
    pub fn is_url(name: &Path) -> bool {
        name.to_string_lossy().contains("://")
    }

    /// The user's own store: the one that `SNUGFIT_STORE` names, or else a file in their cache directory.
    pub fn for_user() -> Result<Self, StoreError> {
        let named = std::env::var_os("SNUGFIT_STORE").filter(|name| !name.is_empty()).map(Into::into);
        let name = named.or_else(|| Some(dirs::cache_dir()?.join("snugfit").join("store.sqlite")));
        Self::new(&name.ok_or_else(|| StoreError::Unavailable {
            place: "in the cache directory".into(),
            why: "this user has none; set SNUGFIT_STORE to a file".into(),
        })?)
    }

    /// The same store, with another size bound if it is a file. A server has its own.
    pub fn with_max_file_bytes(self, max_bytes: u64) -> Self {
        match self {
            Self::File(file) => Self::File(file.with_max_bytes(max_bytes)),
            #[cfg(feature = "redis")]
            server => server,
        }
    }

    /// Opens the file, or asks the server for a sign of life.
    pub fn check(&self) -> Result<(), StoreError> {
        match self {
            Self::File(file) => file.check(),
            #[cfg(feature = "redis")]
            Self::Redis(server) => server.check(),
        }
    }

    fn inner(&self) -> &dyn Store {
        match self {
            Self::File(file) => file,
            #[cfg(feature = "redis")]
            Self::Redis(server) => &**server,
        }
    }
}

impl Store for NamedStore {
    fn put(&self, address: Address<'_>, value: &[u8], lifetime: Duration) -> Result<(), StoreError> {
        self.inner().put(address, value, lifetime)
    }

    fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
        self.inner().get(address)
    }

    fn touch(&self, address: Address<'_>, lifetime: Duration) -> Result<bool, StoreError> {
        self.inner().touch(address, lifetime)
    }

    fn get_each(&self, addresses: &[Address<'_>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        self.inner().get_each(addresses)
    }

    fn touch_each(&self, addresses: &[Address<'_>], lifetime: Duration) -> Result<Vec<bool>, StoreError> {
        self.inner().touch_each(addresses, lifetime)
    }

    fn largest_output(&self) -> u64 {
        self.inner().largest_output()
    }
}
