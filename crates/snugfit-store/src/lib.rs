//! What snugfit keeps between calls: full tool outputs, summaries and learned limits.
//!
//! A [`Store`] holds bytes that expire. [`Outputs`] caps tool output into one, and reads it back.

mod outputs;
mod pieces;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;

pub use crate::outputs::{Outputs, Saved};
#[cfg(feature = "sqlite")]
pub use crate::sqlite::SqliteStore;
pub use crate::store::{Address, DEFAULT_LIFETIME, Kind, Store, StoreError};
