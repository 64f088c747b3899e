//! Reads what a provider sends back: why it refused, how much it counted, and why it stopped.

mod diagnose;
mod reader;

pub use self::diagnose::{Cause, Diagnosis, diagnose};
pub(crate) use self::reader::{Reader, Stop};

#[cfg(test)]
mod tests;
