//!
//! A [`Store`] holds bytes that expire.

#[cfg(feature = "sqlite")]
mod sqlite;
mod store;

#[cfg(feature = "sqlite")]
pub use crate::sqlite::SqliteStore;
pub use crate::store::{Address, DEFAULT_LIFETIME, Kind, Store, StoreError};
