//! What snugfit keeps between calls: full tool outputs, summaries and learned limits.
//!
//! A [`Store`] holds bytes that expire. [`Outputs`] caps tool output into one, and reads it back.

#[cfg(feature = "sqlite")]
mod named;
mod outputs;
mod pieces;
#[cfg(feature = "redis")]
mod redis;
#[cfg(any(feature = "redis", feature = "sqlite"))]
mod seal;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;

#[cfg(feature = "sqlite")]
pub use crate::named::NamedStore;
pub use crate::outputs::{Outputs, Saved};
#[cfg(feature = "redis")]
pub use crate::redis::RedisStore;
#[cfg(feature = "sqlite")]
pub use crate::sqlite::SqliteStore;
pub use crate::store::{Address, DEFAULT_LIFETIME, Kind, Store, StoreError};
