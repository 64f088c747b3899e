//! Whole exchanges against simulated providers.

mod host;
mod limits;
mod thinking;
mod usage;
