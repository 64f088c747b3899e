//! Generated conversations and an independent checker, for snugfit's tests and benchmarks.
//!
//! A [`Generator`] makes a format-neutral [`Conversation`] from a seed, a [`Wire`] writes it as a request
//! body, and [`check`] compares that body with its fitted form. Nothing here shares code with snugfit,
//! so a mistake in one does not hide a mistake in the other.

pub mod check;
mod conversation;
mod generate;
mod redis;
mod shapes;
mod text;
mod wire;

pub use fastrand::Rng;

pub use crate::conversation::{Call, Conversation, Message, Part, Role, Tool, ToolResult};
pub use crate::generate::{Generator, Profile};
pub use crate::redis::RedisServer;
pub use crate::shapes::{SHAPES, Shape};
pub use crate::wire::{WIRES, Wire, wire};
