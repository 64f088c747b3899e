//! The proxy between a real client and mock upstreams, all on loopback.

mod calls;
mod config;
mod faults;
mod limits;
mod passing;
mod rig;
mod streams;
mod tenants;
mod windows;
