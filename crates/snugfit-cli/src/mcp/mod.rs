//! The MCP wrapper. [`Relay`] decides what becomes of each line, and has no threads, pipes or clock.

mod content;
mod group;
mod lines;
mod pager;
mod protocol;
mod raw;
mod relay;
mod schema;
mod session;
mod structured;
mod trim;

pub use self::pager::Pager;
pub use self::relay::{Relay, Sent};
pub(crate) use self::session::serve;
